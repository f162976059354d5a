// The next try of a failed first install is an install again, but must not repeat what its hooks have done.

import type { ChartHook, HookEvent } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { isCrd } from '../../objects/kinds.js';
import { ownerOf, sameRelease } from '../../objects/ownership.js';
import { runsToCompletion } from '../../objects/workloads.js';
import type { RecordedHook } from '../../records/types.js';
import { changeBase, deleteFields } from '../changes/new-change.js';
import type { PlanContext } from '../context/context.js';
import type { ObjectChange } from '../object-change.js';
import { markedOwnerOf } from '../safety/hook-owner.js';
import type { PlannedHook } from '../types.js';
import { hasDeletePolicy, readHookObject } from './existing-objects.js';

/** Helm makes that try an upgrade, so a hook of these events runs again under Helm too. */
const UPGRADE_EVENT: Partial<Record<HookEvent, HookEvent>> = {
  'pre-install': 'pre-upgrade',
  'post-install': 'post-upgrade',
};

/**
 * Gives the hooks that are still to run, a notice that names the finished ones, and deletes for what those left behind.
 */
export async function withoutFinishedHooks(
  hooks: readonly PlannedHook[],
  context: PlanContext,
): Promise<{ hooks: PlannedHook[]; leftovers: ObjectChange[]; problems: Problem[] }> {
  const states = await Promise.all(hooks.map((plannedHook) => stateOf(plannedHook, hooks, context)));
  const isNeededAfter = (at: number) =>
    hooks.some(({ event }, later) => later > at && event === hooks[at]?.event && states[later] === 'due');
  const due = hooks.filter((_, at) => states[at] === 'due' || (states[at] === 'removed' && isNeededAfter(at)));
  const finished = hooks.filter((plannedHook) => !due.includes(plannedHook));
  if (finished.length === 0) return { hooks: due, leftovers: [], problems: [] };
  const names = new Set(finished.map(({ hook }) => `${hook.kind} ${hook.name}`));
  const message = `these install hooks succeeded in an earlier try and do not run again: ${[...names].join(', ')}`;
  const hint = 'to run them again, uninstall the release first';
  const leftovers = await leftoversOf(finished, context);
  return { hooks: due, leftovers, problems: [{ severity: 'notice', code: 'hooks-finished', message, hint }] };
}

/** The earlier try may have ended before it deleted what has the policy `hook-succeeded`. */
async function leftoversOf(finished: readonly PlannedHook[], context: PlanContext): Promise<ObjectChange[]> {
  const objects = finished
    .flatMap(({ hook, objects }) => (hasDeletePolicy(hook, 'hook-succeeded') ? objects : []))
    .filter((object) => object.metadata.name && !isCrd(object));
  const found = await Promise.all(objects.map((object) => readHookObject(object, context)));
  return found.flatMap((live) =>
    live && !ownerOf(live) && sameRelease(markedOwnerOf(live), context.request.release)
      ? { ...changeBase(live, 'hook', context), live, ...deleteFields('background') }
      : [],
  );
}

/** `removed` means that the hook's object lasts only for its event, such as the ServiceAccount of a later Job. */
async function stateOf(
  plannedHook: PlannedHook,
  all: readonly PlannedHook[],
  context: PlanContext,
): Promise<'due' | 'done' | 'removed'> {
  const { event, hook, objects } = plannedHook;
  const upgradeEvent = UPGRADE_EVENT[event];
  // A record has one result for each hook, which does not say at which of two events it was reached.
  const isAmbiguous = event === 'post-install' && hook.events.includes('pre-install');
  if (!upgradeEvent || hook.events.includes(upgradeEvent) || isAmbiguous) return 'due';
  const current = [...new Set(all.map((one) => one.hook))];
  const lastTry = context.request.records.active
    .flatMap(({ hooks }) => hooks.filter((recorded) => isSameHook(recorded, hooks, hook, current)))
    .find(({ lastRun }) => lastRun?.startedAt !== undefined);
  if (lastTry?.lastRun?.phase !== 'Succeeded') return 'due';
  if (objects.some(runsToCompletion)) return 'done';
  if (hasDeletePolicy(hook, 'hook-succeeded')) return 'removed';
  const live = await Promise.all(objects.map((object) => object.metadata.name && readHookObject(object, context)));
  return lastTry.manifest === hook.manifest && !live.includes(undefined) ? 'done' : 'due';
}

/**
 * A name may contain the revision's number or a random part. Then the template identifies the hook, if it has only one
 * hook of that kind.
 */
function isSameHook(recorded: RecordedHook, before: ChartHook[], hook: ChartHook, now: ChartHook[]): boolean {
  const isAlike = ({ kind, path }: ChartHook) => kind === hook.kind && path === hook.path;
  if (recorded.kind !== hook.kind) return false;
  if (hook.name !== '' && recorded.name === hook.name) return true;
  if (recorded.manifest === hook.manifest) return true;
  return isAlike(recorded) && before.filter(isAlike).length === 1 && now.filter(isAlike).length === 1;
}
