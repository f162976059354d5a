import { jsonEqual } from '../core/json.js';
import { type KubeObject, objectKey, refOf } from '../core/object.js';
import type { ReleaseAction } from '../core/plan.js';
import { isError, type Problem } from '../core/problem.js';
import type { ChartHook, HookEvent } from '../core/release.js';
import { parseObjects } from '../yaml/manifest.js';
import { dryRun, withExactPaths } from './dry-run.js';
import { faultProblems, objectWarning } from './problems.js';
import type { Scene } from './scene.js';
import type { HookStep } from './work.js';

/** The hooks that an action runs, in Helm's order: by event, weight and name. Their objects are as rendered. */
export function hooksFor(action: Exclude<ReleaseAction, 'none'>, hooks: readonly ChartHook[]): HookStep[] {
  const verb = action === 'uninstall' ? 'delete' : action;
  const sorted = hooks.toSorted((a, b) => a.weight - b.weight || Number(a.name > b.name) - Number(a.name < b.name));
  const events: HookEvent[] = [`pre-${verb}`, `post-${verb}`];
  return events.flatMap((event) =>
    sorted
      .filter((hook) => hook.events.includes(event))
      .map((hook) => ({ event, hook, objects: parseObjects(hook.manifest) })),
  );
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

/** What the server finds wrong with the hooks' objects in themselves. All else may be different by their turn. */
export async function checkHooks(hooks: readonly HookStep[], scene: Scene): Promise<Problem[]> {
  const { earlier } = scene.request;
  const passed = earlier && !earlier.findings.some(isError) ? earlier.hooks.map(({ hook }) => hook.manifest) : [];
  const unchecked = new Map(hooks.map((step) => [step.hook.manifest, step.objects]));
  for (const manifest of passed) unchecked.delete(manifest);
  return (await Promise.all([...unchecked.values()].flat().map((object) => checkHook(object, scene)))).flat();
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
  if (answer.type === 'invalid')
    return faultProblems(
      answer.faults.filter(({ message }) => !/already allocated/.test(message)),
      object,
    );
  if (answer.type !== 'malformed') return [];
  return faultProblems(body.metadata.name ? await withExactPaths(answer, body, reader) : answer.faults, object);
}
