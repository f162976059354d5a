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
