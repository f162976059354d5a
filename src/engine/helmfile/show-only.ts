import { KeelsonError } from '../../core/errors.js';
import { compileGlob } from '../../core/formats/glob.js';
import { documentsOf } from '../../render/output.js';

/** As Helm's `--show-only`: the documents of each pattern in the order of the patterns, even if two match the same. */
export function showOnly(patterns: string[], text: string): string {
  const documents = documentsOf(text);
  // Helm cuts its output into documents again, which trims all but the last.
  const cut = documents.map((one) => ({
    ...one,
    text: `${one === documents.at(-1) ? one.text : one.text.trimEnd()}\n`,
  }));
  return patterns.flatMap((pattern) => cut.filter(isFrom(pattern)).map((one) => one.text)).join('');
}

/** Each pattern must match a template of some release. */
export function requireTemplates(patterns: string[], texts: string[]): void {
  const documents = texts.flatMap(documentsOf);
  const missing = patterns.find((pattern) => !documents.some(isFrom(pattern)));
  if (missing === undefined) return;
  throw new KeelsonError('unknown-template', `no release renders anything from ${missing}`, {
    hint: 'give its path within the chart, such as templates/service.yaml',
  });
}

function isFrom(pattern: string): (document: { source: string }) => boolean {
  const matches = compileGlob(pattern, 'path');
  return ({ source }) => {
    const withinChart = source.slice(source.indexOf('/') + 1);
    return withinChart === pattern || matches?.(withinChart) === true;
  };
}
