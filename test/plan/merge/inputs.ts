import { sortedByKey } from '../../../src/core/collections.js';
import { isJsonObject, type Json } from '../../../src/core/data/json.js';
import type { KubeObject } from '../../../src/core/model/object.js';
import type { FieldChange } from '../../../src/core/model/plan.js';
import type { FieldRules } from '../../../src/plan/merge/field-rules.js';
import type { KeptField } from '../../../src/plan/merge/merge-context.js';
import { desiredFor, type LiveName, readLive } from '../../fixtures/live-objects.js';

/** What differs from a run that deploys the same chart again, with default settings. */
export type Given = Partial<FieldRules> & { chart?: KubeObject };

export function inputsFor(name: LiveName, { chart, ...rules }: Given = {}) {
  const defaults: FieldRules = {
    previous: [desiredFor(name)],
    drift: undefined,
    inherited: [],
    added: [],
    foreign: [],
    ignore: [],
    autoscaled: false,
  };
  return { live: readLive(name), desired: desiredFor(name, chart), rules: { ...defaults, ...rules } };
}

const shorten = (path: string) => path.replace('spec.template.spec', 'pod');

function show(value: Json | undefined): string {
  if (typeof value === 'string' && value !== '') return value;
  const sorted = (_key, part) => (isJsonObject(part) ? Object.fromEntries(sortedByKey(Object.entries(part))) : part);
  return JSON.stringify(value, sorted).replaceAll('"', "'");
}

/** A difference in one line: `data.a: 1 → 2`, `+ data.a: 1` or `- data.a`. */
export function lineOf({ path, before, after }: Pick<FieldChange, 'path' | 'before' | 'after'>): string {
  const field = shorten(path);
  if (before === undefined) return `+ ${field}: ${show(after)}`;
  return after === undefined ? `- ${field}` : `${field}: ${show(before)} → ${show(after)}`;
}

/** The changes and the kept fields of one object, as the cases of the merge list them. */
export function outcomeOf(changes: Parameters<typeof lineOf>[0][], keptDrift: KeptField[]): string[] {
  const kept = keptDrift.map(({ path, because }) => `kept ${shorten(path)}: ${because}`);
  return [...changes.map(lineOf), ...kept.sort()];
}
