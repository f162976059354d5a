// What can be known only by looking at all releases of a cluster together.

import { jsonEqual } from '../../core/data/json.js';
import { groupBy } from '../../core/groups.js';
import type { Consents } from '../../core/model/consent.js';
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { contentOf } from '../../objects/content.js';
import { isKind } from '../../objects/kinds.js';
import { ownerOf, sameRelease } from '../../objects/ownership.js';
import { stayingObstacles } from '../changes/obstacles.js';
import { quotaProblems } from '../predict/quotas.js';
import { addressesOf, nodePortsOf, takenPortIn } from '../predict/service-addresses.js';
import { objectError } from '../problems.js';
import { ConsentCheck } from '../safety/consents.js';
import { mountProblems, ownersOfMounts } from '../safety/mounted-pvcs.js';
import type { ObjectStep, ReleaseWork } from '../types.js';

/** The steps of all releases that want an object, by its `objectKey`. */
type Wanted = ReadonlyMap<string, ObjectStep[]>;

/** An object that a release renders, where that release is not among those that are planned. */
export type Heir = Pick<ObjectStep, 'ref' | 'release' | 'origin'>;

/**
 * Turns a delete and an adoption of one object into a move, and adds an error for each clash and each missing consent.
 * It is pure, keeps the order, and takes works that it has settled before.
 */
export function settleReleases(
  works: readonly ReleaseWork[],
  consents: Consents,
  heirs: readonly Heir[] = [],
): ReleaseWork[] {
  const desiredSteps = works.flatMap(({ steps }) => steps).filter(({ desired }) => desired);
  const wanted = groupBy(desiredSteps, ({ ref }) => objectKey(ref));
  const hooked = groupBy(works.flatMap(namesakesOf), ({ ref }) => objectKey(ref));
  const heirOf = new Map(heirs.map((heir) => [objectKey(heir.ref), heir]));
  const planned = new Set(works.map(({ release }) => formatRelease(release)));
  // The old owner need not be about to delete it: a run that was cut short may have got that far already.
  const isMove = ({ ref, from }: ObjectStep) =>
    from !== undefined &&
    planned.has(formatRelease(from)) &&
    !wanted.get(objectKey(ref))?.some(({ release, origin }) => origin === 'manifest' && sameRelease(release, from));

  // Releases that are no longer to be installed go before the others.
  const removed = works.filter(({ reasons }) => reasons.includes('not-installed')).flatMap(({ steps }) => steps);
  const freed = removed
    .filter(({ action, ref }) => action === 'delete' && isKind(ref, 'Service') && !wanted.has(objectKey(ref)))
    .map(({ live }) => live);
  const isFreedFirst = (problem: Problem) =>
    freed.some(
      (service) =>
        nodePortsOf(service).includes(takenPortIn(problem) ?? 0) ||
        addressesOf(service).some((address) => problem.message.includes(`: ${address} is already allocated`)),
    );

  return works.map((work) => {
    const steps = work.steps.map((step): ObjectStep => {
      // The hook of another release takes its place, and it then stays or goes by that hook's policy.
      const takers =
        step.action === 'delete' && step.origin === 'manifest' ? hooked.get(objectKey(step.ref)) : undefined;
      if (takers?.some(({ release }) => !sameRelease(release, step.release)))
        return { ...step, action: 'none', dataLoss: undefined, cause: undefined };
      if (!step.desired) return handOver(step, wanted, heirOf);
      return step.action === 'adopt' || step.action === 'move'
        ? { ...step, action: isMove(step) ? 'move' : 'adopt' }
        : step;
    });
    const check = new ConsentCheck(work, consents);
    const found = steps.flatMap((step) => {
      const others = step.desired ? (wanted.get(objectKey(step.ref)) ?? []) : [];
      // Consent cannot settle a clash, so none is asked for.
      if (others.filter(({ origin }) => origin === 'manifest').length > 1) return clashes(step, others);
      return [...clashes(step, others), ...check.ofStep(step, isMove(step))];
    });
    found.push(...steps.flatMap((step) => [...quotaProblems(step, work, works), ...mountProblems(step, work, works)]));
    found.push(...steps.flatMap((step) => stayingObstacles(step, steps)), ...check.ofHooks());
    const handedOver = new Set(steps.filter(({ movesTo }) => movesTo).map(({ ref }) => objectKey(ref)));
    const kept = [
      ...work.kept,
      ...steps.flatMap(({ ref, keptBecause: reason }) => (reason ? [{ ...ref, reason }] : [])),
    ];
    const { release, context } = work;
    return {
      ...work,
      consents,
      namespace: work.namespace && renderedNamespace(work.namespace, wanted),
      steps,
      kept: [...new Map(kept.map((object) => [objectKey(object), object]))].flatMap(([key, object]) =>
        handedOver.has(key) ? [] : [object],
      ),
      problems: [
        ...work.findings.filter((problem) => !isFreedFirst(problem)),
        ...found.map((problem) => ({ ...problem, release: formatRelease(release), context })),
      ],
    };
  });
}

/**
 * Tells the works that can change how `work` is settled. Settling it among those alone gives the same, and keeps an
 * apply from going through every object of the stack at each release's turn.
 */
export function bearingOn(work: ReleaseWork): (other: ReleaseWork) => boolean {
  const keys = new Set(work.steps.map(({ ref }) => objectKey(ref)));
  if (work.namespace) keys.add(objectKey(refOf(work.namespace)));
  const related = new Set(work.steps.flatMap(({ from }) => (from ? formatRelease(from) : [])));
  for (const owner of ownersOfMounts(work)) related.add(formatRelease(owner));
  return (other) => related.has(formatRelease(other.release)) || keysWantedBy(other).some((key) => keys.has(key));
}

function namesakesOf({ hooks }: ReleaseWork): ObjectStep[] {
  return hooks.flatMap(({ namesakes = [] }) => namesakes);
}

const wantedKeys = new WeakMap<ReleaseWork, string[]>();

function keysWantedBy(work: ReleaseWork): string[] {
  const keys =
    wantedKeys.get(work) ??
    [...work.steps, ...namesakesOf(work)].flatMap(({ ref, desired }) => (desired ? objectKey(ref) : []));
  wantedKeys.set(work, keys);
  return keys;
}

/** An object that another release wants is never deleted. */
function handOver(step: ObjectStep, wanted: Wanted, heirOf: ReadonlyMap<string, Heir>): ObjectStep {
  const takers = wanted.get(objectKey(step.ref))?.filter(({ release }) => !sameRelease(release, step.release)) ?? [];
  const taker = takers.find(({ origin }) => origin === 'manifest') ?? takers[0] ?? heirOf.get(objectKey(step.ref));
  if (!taker) return step;
  const stays = { ...step, action: 'none' as const, dataLoss: undefined, cause: undefined };
  if (taker.origin === 'crds') return { ...stays, keptBecause: `${formatRelease(taker.release)} has it in its crds/` };
  const owner = step.live && ownerOf(step.live);
  const isTheirs = sameRelease(owner, step.release) || sameRelease(owner, taker.release);
  return isTheirs ? { ...stays, movesTo: taker.release, keptBecause: undefined } : stays;
}

/** Reported once, by the last release that wants the object. */
function clashes(step: ObjectStep, all: readonly ObjectStep[]): Problem[] {
  if (all.length < 2 || !sameRelease(all.at(-1)?.release, step.release)) return [];
  const names = (steps: readonly ObjectStep[]) => steps.map(({ release }) => formatRelease(release)).join(' and ');
  const owners = all.filter(({ origin }) => origin === 'manifest');
  if (owners.length > 1) {
    const hint = 'an object can belong to one release only: drop it from the others, or rename it';
    return [objectError(step.ref, { code: 'duplicate-object', text: `is rendered by ${names(owners)}`, hint })];
  }
  const content = ({ desired }: ObjectStep) => desired && contentOf(desired);
  const other = all.find((candidate) => !jsonEqual(content(candidate), content(step)));
  if (!other) return [];
  const hint = 'use chart versions that agree on it, or set skipCRDs on all but one of the releases';
  return [
    objectError(step.ref, { code: 'crd-conflict', text: `${names([other, step])} bring different copies`, hint }),
  ];
}

/** Created bare, a Namespace that another release renders would have to be adopted by it. */
function renderedNamespace(namespace: KubeObject, wanted: Wanted): KubeObject {
  return wanted.get(objectKey(refOf(namespace)))?.[0]?.desired ?? namespace;
}
