import { spawnSync } from 'node:child_process';
import { KeelsonError } from '../../src/core/errors.js';
import {
  decodeJson,
  fn,
  fromText,
  type Host,
  PASSES_THROUGH,
  TemplateSet,
  type Value,
} from '../../src/gotemplate/index.js';
import { programs } from '../support/programs.js';
import { tempFolder } from '../support/temp.js';

// For both sides, so that no case depends on where the machine stands.
process.env.TZ = 'UTC';

export const REFUSED = Symbol('refused');

/** The bytes that a template printed. */
type Outcome = string | typeof REFUSED;

/** The dot of every case. */
export const DATA = JSON.stringify({
  s: 'text',
  blank: '',
  wide: 'é😀',
  n: 5,
  zero: 0,
  half: 1.5,
  million: 1000000,
  tiny: 0.00001,
  yes: true,
  no: false,
  nothing: null,
  list: [1, 'x', null, { a: 1 }],
  none: [],
  map: { a: { b: { c: 'deep' } }, n: 2, nothing: null },
  bare: {},
  order: { 10: 1, 9: 1, B: 1, _: 1, a10: 1, a9: 1, b: 1, é: 1, '😀': 1, '\uffee': 1 },
  größe: 3,
});

const CHART = 'apiVersion: v2\nname: c\nversion: 1.0.0\nicon: https://example.com/icon.png\n';

export const helmFunctions = {
  include: fn(['string', 'any'], (name, data, context) => context.include(name, data), PASSES_THROUGH),
  tpl: fn(['string', 'map'], (text, data, context) => context.evaluate(text, data), PASSES_THROUGH),
};

/** Runs a template as Helm would, with the shared data unless other is given. */
export function render(source: string, { host, data }: { host?: Host; data?: Value } = {}): string {
  const set = new TemplateSet({ functions: helmFunctions, missingKey: 'zero', host });
  set.add('case', fromText(source));
  return set.execute('case', data ?? decodeJson(fromText(DATA)));
}

export function outcomeOf(source: string): Outcome {
  try {
    return render(source);
  } catch (error) {
    if (error instanceof KeelsonError) return REFUSED;
    throw new Error(`not a KeelsonError, from ${JSON.stringify(source)}`, { cause: error });
  }
}

function helm(args: string[], cwd: string) {
  const result = spawnSync(programs.helm4, args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (result.error) throw result.error;
  return result;
}

const includeCase = (index: number) => `include "c/templates/_${index}.tpl" (mustFromJson ${JSON.stringify(DATA)})`;

/** One run of `helm lint` judges many charts, where `helm template` would stop at the first error. */
function refusedByHelm(sources: string[]): string[] {
  if (sources.length === 0) return [];
  const files = sources.flatMap((source, index) => [
    [`${index}/Chart.yaml`, CHART],
    [`${index}/templates/_0.tpl`, source],
    [`${index}/templates/run.txt`, `{{ ${includeCase(0)} }}`],
  ]);
  const { stdout } = helm(['lint', ...sources.map((_, index) => String(index))], tempFolder(Object.fromEntries(files)));
  const reports = stdout.split('==> Linting ').slice(1);
  if (reports.length !== sources.length) throw new Error(`helm lint did not judge every case:\n${stdout}`);
  return sources.filter((_, index) => reports[index]?.includes('[ERROR]'));
}

function renderedByHelm(sources: string[]): string[] | Error {
  const folder = tempFolder({
    'Chart.yaml': CHART,
    'templates/all.yaml': sources.map((_, index) => `# ${index}:{{ ${includeCase(index)} | b64enc }}\n`).join(''),
    ...Object.fromEntries(sources.map((source, index) => [`templates/_${index}.tpl`, source])),
  });
  const { status, stdout, stderr } = helm(['template', '.'], folder);
  if (status !== 0) return new Error(stderr);
  return [...stdout.matchAll(/^# \d+:(.*)$/gm)].map(([, text = '']) => Buffer.from(text, 'base64').toString('latin1'));
}

/**
 * What the real Helm makes of each template. `suspects` only saves time: they are tried for errors first. The cases
 * share one chart, so their `define`s need distinct names.
 */
export function askHelm(sources: string[], suspects: string[] = []): Map<string, Outcome> {
  const refused = new Set(refusedByHelm(suspects));
  const others = () => sources.filter((source) => !refused.has(source));
  let outputs = renderedByHelm(others());
  if (outputs instanceof Error) {
    for (const source of refusedByHelm(others())) refused.add(source);
    outputs = renderedByHelm(others());
  }
  if (outputs instanceof Error) throw outputs;
  const rendered = outputs;
  return new Map(sources.map((source) => [source, refused.has(source) ? REFUSED : (rendered.shift() ?? 'lost')]));
}

/** The cases on which the engine and Helm disagree, and how many Helm rendered. */
export function compareWithHelm(cases: string[]) {
  const sources = [...new Set(cases)];
  const ours = new Map(sources.map((source) => [source, outcomeOf(source)]));
  const theirs = askHelm(
    sources,
    sources.filter((source) => ours.get(source) === REFUSED),
  );
  return {
    differences: sources
      .map((source) => ({ source, ours: ours.get(source), helm: theirs.get(source) }))
      .filter((outcomes) => outcomes.ours !== outcomes.helm),
    rendered: sources.filter((source) => theirs.get(source) !== REFUSED),
    refused: sources.filter((source) => theirs.get(source) === REFUSED),
  };
}

/** One case to a line. `¶` stands for a line break, `´` for a backquote and `§` for a dollar sign before a brace. */
export function lines({ raw }: TemplateStringsArray): string[] {
  return raw
    .join('')
    .trim()
    .split('\n')
    .map((line) => line.trim().replaceAll('¶', '\n').replaceAll('´', '`').replaceAll('§', '$'));
}

/** Like `lines`, for pipelines separated by ` ; `. Each becomes a case that prints the type too. */
export function pipelines(text: TemplateStringsArray): string[] {
  return lines(text)
    .flatMap((line) => line.split(' ; '))
    .map((pipeline) => `{{ $v := ${pipeline} }}{{ typeOf $v }} {{ $v }} {{ toJson $v }}`);
}
