import { jsonEqual } from '../core/json.js';
import { type KubeObject, type ObjectRef, objectKey, refOf } from '../core/object.js';
import { ascending } from '../core/order.js';
import type { ReleaseAction } from '../core/plan.js';
import { isError, type Problem } from '../core/problem.js';
import type { ChartHook, HookEvent, ReleaseContent } from '../core/release.js';
import { isApiError } from '../kube/api-error.js';
import type { Revision } from '../records/types.js';
import { parseObjects } from '../yaml/manifest.js';
import { dryRun, withExactPaths } from './dry-run.js';
import { isKind } from './kinds.js';
import { faultProblems, objectWarning } from './problems.js';
import { withoutAllocationFaults } from './refusal.js';
import type { Scene } from './scene.js';
import { keysWrittenByHand } from './secret-keys.js';
import type { HookStep } from './work.js';

/** The hooks that an action runs, in Helm's order: by event, weight and name. Their objects are as rendered. */
export function hooksFor(
  action: Exclude<ReleaseAction, 'none'>,
  content?: ReleaseContent,
  last?: Revision,
): HookStep[] {
  const verb = action === 'uninstall' ? 'delete' : action;
  const byName = (a: ChartHook, b: ChartHook) => ascending(a.name, b.name);
  const sorted = content?.hooks.toSorted((a, b) => a.weight - b.weight || byName(a, b)) ?? [];
  // An uninstall that is taken up again is past its first hooks, and what they need may be gone.
  const isResumed = action === 'uninstall' && last?.status === 'uninstalling';
  const events: HookEvent[] = isResumed ? ['post-delete'] : [`pre-${verb}`, `post-${verb}`];
  return events.flatMap((event) =>
    sorted
      .filter((hook) => hook.events.includes(event))
      .map((hook) => ({ event, hook, objects: parseObjects(hook.manifest) })),
  );
}

export function placeHooks(hooks: readonly HookStep[], { catalog, request }: Scene): HookStep[] {
  const { namespace } = request.release;
  return hooks.map((step) => ({ ...step, objects: step.objects.map((object) => catalog.place(object, namespace)) }));
}

/** Whether two revisions have other hooks. Comments, layout and order do not count. */
export function hooksDiffer(before: readonly ChartHook[], after: readonly ChartHook[]): boolean {
  const onlyIn = (hooks: readonly ChartHook[], others: readonly ChartHook[]) => {
    const texts = new Set(others.map(({ manifest }) => manifest.trim()));
    const objects = hooks
      .filter(({ manifest }) => !texts.has(manifest.trim()))
      .flatMap(({ manifest }) => parseObjects(manifest));
    return Object.fromEntries(objects.map((object) => [objectKey(refOf(object)), object]));
  };
  return !jsonEqual(onlyIn(before, after), onlyIn(after, before));
}

/** Finds what is wrong with the hooks' objects in themselves. All else may be different by their turn. */
export async function checkHooks(hooks: readonly HookStep[], scene: Scene) {
  const { earlier } = scene.request;
  const passed = earlier && !earlier.findings.some(isError) ? earlier.hooks.map(({ hook }) => hook.manifest) : [];
  const unchecked = new Map(hooks.map((step) => [step.hook.manifest, step.objects]));
  for (const manifest of passed) unchecked.delete(manifest);
  const [problems, checked] = await Promise.all([
    Promise.all([...unchecked.values()].flat().map((object) => checkHook(object, scene))),
    Promise.all(hooks.map(async (step) => ({ ...step, destroys: await destroyedBy(step, scene) }))),
  ]);
  return { hooks: checked, problems: problems.flat() };
}

/** By default a hook deletes its object from the last run first, whatever that holds. */
async function destroyedBy({ hook: { deletePolicies }, objects }: HookStep, scene: Scene): Promise<ObjectRef[]> {
  if (deletePolicies.length > 0 && !deletePolicies.includes('before-hook-creation')) return [];
  const holdsData = async (object: KubeObject) => {
    if (isKind(object, 'PersistentVolumeClaim', 'PersistentVolume', 'Namespace')) {
      return (await scene.live.get(refOf(object))) !== undefined;
    }
    const secret = isKind(object, 'Secret') ? await readHookObject(object, scene) : undefined;
    return secret !== undefined && keysWrittenByHand(secret, object, scene).length > 0;
  };
  const named = objects.filter(({ metadata }) => metadata.name);
  return (await Promise.all(named.map(async (object) => ((await holdsData(object)) ? [refOf(object)] : [])))).flat();
}

export async function readHookObject(object: KubeObject, { live }: Scene): Promise<KubeObject | undefined> {
  try {
    return await live.get(refOf(object));
  } catch (error) {
    // Whoever may not read it cannot have run this hook either.
    if (isApiError(error, 403)) return undefined;
    throw error;
  }
}

async function checkHook(object: KubeObject, scene: Scene): Promise<Problem[]> {
  const { catalog, reader } = scene;
  if (catalog.plannedCrd(object)) return [];
  // An earlier hook, or an operator that the release starts, may still bring the kind.
  if (!catalog.isServed(object)) return [objectWarning(refOf(object), catalog.unknownKind(object))];
  const { namespace } = object.metadata;
  const homeless = namespace !== undefined && (await scene.isNamespaceMissing(namespace));
  const body = homeless ? { ...object, metadata: { ...object.metadata, namespace: 'default' } } : object;
  const ref = { ...refOf(body), name: body.metadata.name || String(object.metadata.generateName) };
  const answer = await dryRun(reader, ref, { method: 'create', body });
  if (answer.type === 'invalid') return faultProblems(withoutAllocationFaults(answer.faults), object);
  if (answer.type !== 'malformed') return [];
  return faultProblems(body.metadata.name ? await withExactPaths(answer, body, reader) : answer.faults, object);
}
