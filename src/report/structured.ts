// The format of helm-diff's `--output structured`, for the scripts that read it.

import { formatPath, type PathStep, stepsOf } from '../core/data/field-path.js';
import { getOwn, isJsonObject, type Json, jsonEqual } from '../core/data/json.js';
import type { FieldChange, ObjectPlan, Plan } from '../core/model/plan.js';

interface StructuredEntry {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
  changeType: 'ADD' | 'MODIFY' | 'REMOVE' | 'OWNERSHIP';
  resourceStatus: { oldExists: boolean; newExists: boolean };
  changes?: StructuredChange[];
}

interface StructuredChange {
  /** The map or list that holds the field. It is absent at the top level. */
  path?: string;
  field: string;
  change: 'add' | 'replace' | 'remove';
  oldValue?: Json;
  newValue?: Json;
}

/** The objects that change, of all releases. As in helm-diff, one with no namespace is given its release's. */
export function structuredEntries({ releases }: Plan): StructuredEntry[] {
  return releases.flatMap(({ namespace, objects }) => objects.flatMap((object) => entriesOf(object, namespace)));
}

function entriesOf(object: ObjectPlan, releaseNamespace: string): StructuredEntry[] {
  const { apiVersion, kind, namespace = releaseNamespace, name, action } = object;
  const resourceStatus = { oldExists: action !== 'create', newExists: action !== 'delete' };
  const entry = (changeType: StructuredEntry['changeType'], changes: StructuredChange[] = []): StructuredEntry => ({
    apiVersion,
    kind,
    namespace,
    name,
    changeType,
    resourceStatus,
    ...(changes.length > 0 && { changes }),
  });
  const changes = object.changes.flatMap(changesOf);
  switch (action) {
    case 'create':
      return [entry('ADD')];
    case 'delete':
      return [entry('REMOVE')];
    case 'update':
    case 'replace':
      return [entry('MODIFY', changes)];
    case 'adopt':
    case 'move':
      return [entry('OWNERSHIP'), ...(changes.length > 0 ? [entry('MODIFY', changes)] : [])];
  }
}

function changesOf({ path, before, after, sensitive }: FieldChange): StructuredChange[] {
  const steps = stepsOf(path);
  // Two masks may be equal where the secrets are not, so comparing them could lose a change.
  return sensitive && before !== undefined ? [wholeChange(steps, before, after)] : splitChange(steps, before, after);
}

/** helm-diff goes down to single fields and list items. Only what is removed, and a new item, stay whole. */
function splitChange(steps: PathStep[], before: Json | undefined, after: Json | undefined): StructuredChange[] {
  if (jsonEqual(before, after)) return [];
  const isNewItem = before === undefined && typeof steps.at(-1) !== 'string';
  const parts = isNewItem
    ? []
    : partsOf(before, after).flatMap(([step, old, now]) => splitChange([...steps, step], old, now));
  return parts.length > 0 ? parts : [wholeChange(steps, before, after)];
}

function partsOf(before: Json | undefined, after: Json | undefined): [PathStep, Json | undefined, Json | undefined][] {
  const oldMap = before ?? {};
  if (isJsonObject(oldMap) && isJsonObject(after)) {
    return Object.keys({ ...oldMap, ...after })
      .sort()
      .map((key) => [key, getOwn(oldMap, key), getOwn(after, key)]);
  }
  const oldList = before ?? [];
  if (!Array.isArray(oldList) || !Array.isArray(after)) return [];
  return Array.from({ length: Math.max(oldList.length, after.length) }, (_, at) => [at, oldList[at], after[at]]);
}

function wholeChange(steps: PathStep[], before: Json | undefined, after: Json | undefined): StructuredChange {
  const spell = (step: PathStep) => (typeof step === 'string' ? `.${step}` : formatPath([step]));
  const last = steps.at(-1) ?? '';
  return {
    path: steps.slice(0, -1).map(spell).join('').slice(1) || undefined,
    field: typeof last === 'object' ? spell(last) : String(last),
    change: after === undefined ? 'remove' : before === undefined ? 'add' : 'replace',
    oldValue: before,
    newValue: after,
  };
}
