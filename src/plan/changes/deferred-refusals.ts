// A dry run sees the cluster as it is. This finds the refusals that the plan's own earlier writes may lift.

import { objectsAt, stringAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/model/object.js';
import { isError, type Problem } from '../../core/problem.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { isKind } from '../../objects/kinds.js';
import type { PlanContext } from '../context/context.js';
import type { ObjectChange, PredictedChange } from '../object-change.js';
import { isPredicted, isVisible, writtenObjectOf } from '../object-change.js';
import { type Admitter, admitterOf } from '../predict/admitters.js';
import { nodePortsOf, takenPortIn } from '../predict/service-addresses.js';
import { objectNotice, objectWarning } from '../problems.js';
import type { PlannedHook } from '../types.js';
import { splitIntoTiers } from './tiers.js';

/** The kinds that the server looks up by name when it admits another object. */
const LOOKED_UP = ['ServiceAccount', 'Role', 'ClusterRole', 'PriorityClass', 'RuntimeClass', 'ResourceQuota'];
/** How webhooks say that they miss something, as against not liking what they see. */
const ABSENCE =
  /not (?:be )?found|(?:not|n't|must|to) exist|no such|not (?:yet )?ready|\b(?:yet|until|first|before)\b/i;

const IN_USE = /in use|used by|still|refer|depend|exist|contains|not empty/i;

/** Leaves each write that an earlier one may make acceptable for apply to try. `steps` are in the order of writing. */
export async function deferRefusals(
  objectChanges: ObjectChange[],
  hooks: readonly PlannedHook[],
  context: PlanContext,
) {
  if (!objectChanges.some(({ problems }) => problems.some(isError))) return objectChanges;
  const before = [
    ...(context.request.plannedObjects?.objects.values() ?? []),
    ...hooks.filter(({ event }) => event.startsWith('pre')).flatMap(({ objects }) => objects),
  ];
  const judged: ObjectChange[] = [];
  for (const tier of splitIntoTiers(objectChanges)) {
    // The objects of one tier are written at once, and a refused one is tried again.
    before.push(...tier.flatMap((change) => writtenObjectOf(change) ?? []));
    judged.push(
      ...(await Promise.all(
        tier.map((change) =>
          isPredicted(change) ? deferRefusal(awaitingPorts(change, tier), before, context) : change,
        ),
      )),
    );
  }
  return judged;
}

/** A refused delete blocks, unless the plan changes what refuses it, or a webhook only objects to the order of things. */
export function blockRefusedDeletes(
  objectChanges: ObjectChange[],
  { request, reader }: PlanContext,
): Promise<ObjectChange[]> {
  const changed = () => [
    ...(request.plannedObjects?.objects.values() ?? []),
    ...objectChanges.filter(isVisible).flatMap((change) => writtenObjectOf(change) ?? change.live ?? []),
  ];
  return Promise.all(
    objectChanges.map(async (change) => {
      const refusal = change.problems.find(({ code }) => code === 'delete-refused');
      const admitter = refusal && admitterOf(refusal.message);
      if (!refusal || !admitter || (admitter.type === 'webhook' && IN_USE.test(admitter.reason))) return change;
      if ((await writesBehind(refusal.message, change.ref, changed(), reader)).length > 0) return change;
      const hint = 'exempt it from the policy, or keep it with the annotation helm.sh/resource-policy=keep';
      return {
        ...change,
        problems: change.problems.map((one): Problem => (one === refusal ? { ...one, severity: 'error', hint } : one)),
      };
    }),
  );
}

/** A Service may take a node port that another of the release gives up, unless that one waits for a port itself. */
function awaitingPorts(change: PredictedChange, tier: ObjectChange[]): PredictedChange {
  const wanted = takenPortsOf(change);
  const frees = (other: ObjectChange, port: number) =>
    other.action === 'update' &&
    !other.problems.some(isError) &&
    nodePortsOf(other.live).includes(port) &&
    !nodePortsOf(other.predicted).includes(port);
  const holders = wanted.flatMap((port) => tier.find((other) => frees(other, port))?.ref ?? []);
  if (wanted.length === 0 || holders.length < wanted.length) return change;
  const problems = [
    ...change.problems.filter((problem) => takenPortIn(problem) === undefined),
    refusedForNow(change.ref, 'its node port is taken', holders),
  ];
  return { ...change, problems, awaitedWrites: holders, provisional: true, verification: 'unavailable' };
}

function takenPortsOf({ problems }: ObjectChange): number[] {
  return problems.flatMap((problem) => takenPortIn(problem) ?? []);
}

/** A refusal that names a field is a verdict of the server's own validation. */
function refusalOfChange({ problems }: ObjectChange): Problem | undefined {
  return problems.find(({ code, path }) => code === 'object-refused' && path === undefined);
}

async function deferRefusal(
  change: PredictedChange,
  before: KubeObject[],
  context: PlanContext,
): Promise<ObjectChange> {
  const refusal = refusalOfChange(change);
  if (!refusal) return change;
  const { ref } = change;
  const message = refusal.message.slice(`${formatRef(ref)}: `.length);
  const found = await writesBehind(message, ref, before, context.reader, context.desired.values());
  // What the releases before this one brought exists by now, but a webhook may learn of it a moment later.
  const earlier = context.earlier.get(objectKey(ref));
  const awaitedEarlier = earlier && isPredicted(earlier) ? earlier.awaitedWrites : [];
  const awaitedWrites = found.length > 0 ? found.map(refOf) : awaitedEarlier;
  if (awaitedWrites.length === 0) {
    // A command may bring what is missed. The release is planned again once that has run.
    if (
      !context.request.settings.allowUnknownKinds ||
      !(ABSENCE.test(message) || message.includes('violates PodSecurity'))
    )
      return change;
    const warning = objectWarning(ref, {
      code: 'unverified',
      text: `is refused for now, and is tried again after the hooks: ${message}`,
    });
    return {
      ...change,
      problems: change.problems.map((one) => (one === refusal ? warning : one)),
      provisional: true,
      verification: 'unavailable',
    };
  }
  const notice = refusedForNow(ref, message, awaitedWrites);
  const problems = [...change.problems.filter((one) => one !== refusal), notice];
  return { ...change, problems, awaitedWrites, provisional: true, verification: 'unavailable' };
}

export function refusedForNow(ref: ObjectRef, message: string, [first, ...more]: ObjectRef[]): Problem {
  const what = `${first && formatRef(first)}${more.length > 0 ? ` and ${more.length} more` : ''}`;
  const text = `is refused for now, and is tried again after ${what}: ${message}`;
  return objectNotice(ref, { code: 'unverified', text });
}

/** Those among the objects that are written first which may change the server's answer about `ref`. `all` has the later ones too. */
export async function writesBehind(
  message: string,
  ref: ObjectRef,
  written: KubeObject[],
  reader: ClusterReader,
  all: Iterable<KubeObject> = [],
) {
  const others = written.filter((object) => objectKey(refOf(object)) !== objectKey(ref));
  const admitter = admitterOf(message);
  const isOwnNamespace = (object: KubeObject) => isKind(object, 'Namespace') && object.metadata.name === ref.namespace;
  if (admitter?.type === 'webhook') return behindWebhook(admitter, ref, others, [...all]);
  if (admitter) return [...(await behindPolicy(admitter, others, reader)), ...others.filter(isOwnNamespace)];
  return others.filter((object) => {
    if (isOwnNamespace(object)) return message.includes('violates PodSecurity');
    if (isKind(object, 'StorageClass')) return message.includes('storageclass that provisions the pvc');
    if (isKind(object, 'LimitRange')) {
      const isAboutLimits = / usage per |limit to request ratio per |failed quota: .* must specify /.test(message);
      return isAboutLimits && object.metadata.namespace === ref.namespace;
    }
    return isLookedUp(object, message);
  });
}

/** Whether the server's own refusal is about this object, which it does not find, or finds too strict. */
export function isLookedUp(object: KubeObject, message: string): boolean {
  if (!isKind(object, ...LOOKED_UP) || !/not found|was found|(?:exceeded|failed) quota/.test(message)) return false;
  const namesKind = message.toLowerCase().includes(object.kind.replace(/^Resource/, '').toLowerCase());
  return namesKind && wordsOf(message).has(object.metadata.name.toLowerCase());
}

function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().split(/[\s"'`/,()[\]{}=]+|[.:](?:\s|$)/));
}

/** A webhook can look at anything, so only its words tell what it looked at. */
function behindWebhook(
  { name, reason }: Admitter & { type: 'webhook' },
  ref: ObjectRef,
  written: KubeObject[],
  all: KubeObject[],
) {
  const words = wordsOf(reason);
  const namesKind = ({ kind }: KubeObject) => [kind, `${kind}s`].some((word) => words.has(word.toLowerCase()));
  // A chart gives most of its objects one name, and most refusals name the object that they refuse.
  const isNamed = (object: KubeObject) =>
    words.has(object.metadata.name.toLowerCase()) &&
    (![ref.name, ref.namespace].includes(object.metadata.name) || (namesKind(object) && object.kind !== ref.kind));
  const configures = (object: KubeObject) => objectsAt(object, 'webhooks').some((webhook) => webhook.name === name);
  const named = written.filter((object) => configures(object) || isNamed(object));
  // What it names may be written only later.
  if (named.length > 0 || all.some(isNamed)) return named;
  const ofNamedKind = written.filter((object) => namesKind(object) && object.kind !== ref.kind);
  if (ofNamedKind.length > 0 && /missing|need|requir|without|must have|\bno\b/i.test(reason)) return ofNamedKind;
  return ABSENCE.test(reason) ? written : [];
}

/** A policy sees only the object, its namespace and its parameters. */
async function behindPolicy(admitter: Admitter & { type: 'policy' }, written: KubeObject[], reader: ClusterReader) {
  const keys = [admitter.policy, admitter.binding].map(objectKey);
  const policy = await reader
    .get(admitter.policy)
    .catch((error) => (isApiError(error, 403) ? undefined : Promise.reject(error)));
  const parameterKind = stringAt(policy, 'spec', 'paramKind', 'kind');
  const binding = parameterKind && (await reader.get(admitter.binding).catch(() => undefined));
  const parameterName = stringAt(binding, 'spec', 'paramRef', 'name');
  const isParameter = ({ kind, metadata: { name } }: KubeObject) =>
    kind === parameterKind && name === (parameterName ?? name);
  return written.filter((object) => keys.includes(objectKey(refOf(object))) || isParameter(object));
}
