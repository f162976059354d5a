// Some values are meant to be different in each revision: a random name makes a hook run again, and a random annotation
// makes pods restart. The fields that a value ends up in tell these apart from values that must stay the same.

import { groupBy } from '../../core/collections.js';
import type { GeneratedChange, Renewal } from '../types.js';
import { type Field, isSecretData, placeOf, sameObject } from './fields.js';
import type { Address, Memory } from './memory.js';
import { hasPasswordName } from './passwords.js';

/** A field that a generated value ends up in. */
type TargetField = Address & Pick<Field, 'hook'>;

const KINDS_WITH_DATA = ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'StatefulSet', 'Secret'];

const isName = ({ steps }: TargetField) => steps.length === 2 && steps.join('.') === 'metadata.name';
const isTask = ({ object }: TargetField) => object.kind === 'Job' || object.kind === 'Pod';
const parentOf = ({ steps }: TargetField) => `.${steps.slice(0, -1).join('.')}`;
const isAnnotation = (field: TargetField) => parentOf(field).endsWith('.metadata.annotations');
const isPodMetadata = (field: TargetField) =>
  /\.(template\.metadata|podTemplate\.metadata|podMetadata)\.(annotations|labels)$|\.podAnnotations$/.test(
    parentOf(field),
  );

/** Whether something may be lost if the value in these fields changes. */
export function isUnsafeToRenew(fields: TargetField[]): boolean {
  // A hook's Secret that has the same generated name as the hook's Job only passes input to that Job.
  const isInput = ({ hook, object }: TargetField) =>
    hook && object.kind === 'Secret' && fields.some((field) => field.hook && isName(field) && isTask(field));
  const namesData = (field: TargetField) =>
    isName(field) && KINDS_WITH_DATA.includes(field.object.kind) && !isInput(field);
  return fields.some((field) => isSecretData(field) || hasPasswordName(field) || namesData(field));
}

/** `hook` if the value only makes a hook run, and `config` if it only restarts pods or runs a Job again. */
function purposeOf(fields: TargetField[]): 'hook' | 'config' | undefined {
  if (isUnsafeToRenew(fields)) return undefined;
  const jobs = fields.filter((field) => !field.hook && isName(field) && field.object.kind === 'Job');
  const others = fields.filter(({ hook, object }) => !hook && !jobs.some((job) => sameObject(job.object, object)));
  // The pod template of a Job cannot be changed, so a Job that keeps its name must keep the value.
  if (others.some(({ object }) => object.kind === 'Job')) return undefined;
  const namesHook = fields.some((field) => field.hook && isName(field));
  if (namesHook || jobs.length > 0) {
    // Pods may wait for the Job by its name.
    if (!others.every((field) => isAnnotation(field) || field.steps.includes('template'))) return undefined;
    return namesHook ? 'hook' : 'config';
  }
  const isMetadata = (field: TargetField) => isPodMetadata(field) || isAnnotation(field);
  return others.some(isPodMetadata) && fields.every(isMetadata) ? 'config' : undefined;
}

/** Why a new revision gets a new value in these fields, if it does. */
export function renewalOf(
  fields: Field[],
  { configChanged, doneHooks }: Renewal,
): GeneratedChange['reason'] | undefined {
  const purpose = purposeOf(fields);
  if (purpose === 'config') return configChanged ? purpose : undefined;
  const isDone = ({ id, object }: Field) =>
    doneHooks.some(({ path, name }) => id.startsWith(`${path}#`) && name.includes(object.name));
  return fields.filter((field) => field.hook && isName(field)).every(isDone) ? undefined : purpose;
}

/** Whether a new revision could renew any of the values. */
export function hasRenewable({ calls, fields }: Memory): boolean {
  const byPlace = groupBy(fields, placeOf);
  return calls.some(({ places }) => purposeOf([...new Set(places)].flatMap((place) => byPlace.get(place) ?? [])));
}
