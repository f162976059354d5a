import { groupBy } from '../../core/collections.js';
import type { GeneratedChange, Renewal } from '../types.js';
import { type Field, isSecretData, placeOf, sameObject } from './fields.js';
import type { Address, Memory } from './memory.js';
import { hasPasswordName } from './passwords.js';

// Some values are generated to be different each time: a hook's name so that it runs, a pod's annotation so that it
// restarts. Where a value lands tells them from those that must stay.

/** A field that a value lands in. */
type Landing = Address & Pick<Field, 'hook'>;

const KINDS_WITH_DATA = ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'StatefulSet', 'Secret'];

const isName = ({ steps }: Landing) => steps.length === 2 && steps.join('.') === 'metadata.name';
const isTask = ({ object }: Landing) => object.kind === 'Job' || object.kind === 'Pod';
const parentOf = ({ steps }: Landing) => `.${steps.slice(0, -1).join('.')}`;
const isAnnotation = (field: Landing) => parentOf(field).endsWith('.metadata.annotations');
const isPodMetadata = (field: Landing) =>
  /\.(template\.metadata|podTemplate\.metadata|podMetadata)\.(annotations|labels)$|\.podAnnotations$/.test(
    parentOf(field),
  );

/** Whether something may be lost if the value in these fields changes. */
export function isPrecious(fields: Landing[]): boolean {
  // A hook's Secret that is named after its Job only hands that Job its input.
  const isInput = ({ hook, object }: Landing) =>
    hook && object.kind === 'Secret' && fields.some((field) => field.hook && isName(field) && isTask(field));
  const namesData = (field: Landing) => isName(field) && KINDS_WITH_DATA.includes(field.object.kind) && !isInput(field);
  return fields.some((field) => isSecretData(field) || hasPasswordName(field) || namesData(field));
}

/** What a value is there to bring about, if it is no more than that. */
function purposeOf(fields: Landing[]): 'hook' | 'config' | undefined {
  if (isPrecious(fields)) return undefined;
  const jobs = fields.filter((field) => !field.hook && isName(field) && field.object.kind === 'Job');
  const others = fields.filter(({ hook, object }) => !hook && !jobs.some((job) => sameObject(job.object, object)));
  // The pods of a Job that keeps its name cannot change.
  if (others.some(({ object }) => object.kind === 'Job')) return undefined;
  const namesHook = fields.some((field) => field.hook && isName(field));
  if (namesHook || jobs.length > 0) {
    // Pods may wait for the Job by its name.
    if (!others.every((field) => isAnnotation(field) || field.steps.includes('template'))) return undefined;
    return namesHook ? 'hook' : 'config';
  }
  const isMetadata = (field: Landing) => isPodMetadata(field) || isAnnotation(field);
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
