// A dry run sees the cluster as it is. This finds the refusals that the plan's own earlier writes may lift.

import { formatRef, type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/model/object.js';
import { isError, type Problem } from '../../core/problem.js';
import type { PlanContext } from '../context/context.js';
import type { ObjectChange, PredictedChange } from '../object-change.js';
import { isPredicted, writtenObjectOf } from '../object-change.js';
import { nodePortsOf, takenPortIn } from '../predict/service-addresses.js';
import { objectNotice, objectWarning } from '../problems.js';
import type { PlannedHook } from '../types.js';
import { mayPassLater, writesBehind } from './refusal-causes.js';
import { splitIntoTiers } from './tiers.js';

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
    if (!context.request.settings.allowUnknownKinds || !mayPassLater(message)) return change;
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
