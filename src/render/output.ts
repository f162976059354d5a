import type { RenderedRelease } from '../core/release.js';
import { formatDocument } from './documents.js';

export interface OutputOptions {
  includeCrds?: boolean;
  skipTests?: boolean;
  noHooks?: boolean;
}

/** The bytes that `helm template` prints. */
export function formatTemplateOutput(
  { crds, manifest, hooks }: Pick<RenderedRelease, 'crds' | 'manifest' | 'hooks'>,
  { includeCrds, skipTests, noHooks }: OutputOptions = {},
): string {
  const objects = (includeCrds ? crds : []).map(formatDocument).join('') + manifest;
  const shown = noHooks ? [] : hooks.filter((hook) => !(skipTests && hook.events.includes('test')));
  return `${objects.trim()}\n${shown.map((hook) => formatDocument({ source: hook.path, text: hook.manifest })).join('')}`;
}
