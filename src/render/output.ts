import type { RenderedRelease } from '../core/model/release.js';
import { formatDocument } from './documents.js';

export interface OutputOptions {
  includeCRDs?: boolean;
  skipTests?: boolean;
  noHooks?: boolean;
}

/** The bytes that `helm template` prints. */
export function formatTemplateOutput(
  { crds, manifest, hooks }: Pick<RenderedRelease, 'crds' | 'manifest' | 'hooks'>,
  { includeCRDs, skipTests, noHooks }: OutputOptions = {},
): string {
  const objects = (includeCRDs ? crds : []).map(formatDocument).join('') + manifest;
  const shown = noHooks ? [] : hooks.filter((hook) => !(skipTests && hook.events.includes('test')));
  return `${objects.trim()}\n${shown.map((hook) => formatDocument({ source: hook.path, text: hook.manifest })).join('')}`;
}

/** What `helm template --debug` prints if a template's YAML is invalid: each file that is not blank, as it is. */
export function formatUnparsed(files: { source: string; text: string }[]): string {
  const shown = files.filter(({ text }) => text.trim() !== '');
  return `${shown.map(formatDocument).join('').trim()}\n`;
}

/** Cuts such output at its `# Source` lines. Each text keeps that line. */
export function documentsOf(output: string): { source: string; text: string }[] {
  return output.split(/^(?=---\n# Source: )/m).flatMap((text) => {
    const source = /^---\n# Source: (.*)/.exec(text)?.[1];
    return source === undefined ? [] : [{ source, text }];
  });
}
