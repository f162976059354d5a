import type { KubeObject } from '../../core/model/object.js';
import type { ReleaseAction, ReleaseReason } from '../../core/model/plan.js';
import { formatRelease, type ReleaseContent } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import type { ClusterReader } from '../../kube/client.js';
import { readOldFailures } from '../../records/history.js';
import { checkPending } from '../../records/pending.js';
import { checkRecordSize } from '../../records/size.js';
import { keepingCreatedOnce } from '../changes/created-once.js';
import { blockRefusedDeletes, deferRefusals } from '../changes/deferred-refusals.js';
import { planObjects } from '../changes/desired-objects.js';
import { withPlannedLimits } from '../changes/limit-ranges.js';
import { clearObstacles } from '../changes/obstacles.js';
import { withClaimsFreed, withObstaclesFirst, withWebhookFixesFirst } from '../changes/order.js';
import { withoutRefusedFields } from '../changes/partial-rollback.js';
import { planRemovals } from '../changes/removals.js';
import { withClaimsAndPods } from '../changes/stateful-sets.js';
import { namespaceKey, plainNamespace, type Scene, setScene } from '../context/context.js';
import { withInheritedFields } from '../context/inherited-fields.js';
import type { PlanRequest } from '../context/request.js';
import { checkHooks, hooksFor, placeHooks } from '../hooks/hooks.js';
import { valueChanges } from '../merge/value-changes.js';
import { expectingRewrites } from '../predict/server-rewrites.js';
import { markLosses } from '../safety/data-loss.js';
import { checkMounts } from '../safety/mounted-pvcs.js';
import type { KeptObject, ObjectStep, ReleaseWork } from '../types.js';
import { planKeptValues, withoutKeptLosses } from './kept-values.js';
import { currentRevision, deployAction, deployReasons, withoutExpiredJobs } from './reasons.js';
import { keptClaims, keptCrds, planHookLeftovers } from './uninstall.js';

/** What an operation asks for, before the cluster is looked at. */
interface Goal {
  action: Exclude<ReleaseAction, 'none'>;
  content?: ReleaseContent;
  rollbackTo?: number;
  /** It is carried out even if nothing differs. */
  forced: boolean;
  reasons: ReleaseReason[];
}

/** Works out all that an operation would do to one release. It only reads and dry-runs. */
export async function planRelease(asked: PlanRequest, reader: ClusterReader): Promise<ReleaseWork> {
  const request = keepingCreatedOnce(asked);
  const { records, settings } = request;
  const goal = goalOf(request);
  if (!goal) return idleWork(request);
  const { action, content, rollbackTo } = goal;
  const last = currentRevision(records);

  const rendered = settings.skipHooks ? [] : hooksFor(action, content ?? last, last);
  const hookObjects = rendered.flatMap(({ objects }) => objects);
  const scene = await setScene(content ? request : await withOldFailures(request, reader), reader, hookObjects);
  const placed = placeHooks(rendered, scene);
  const leftovers = content ? [] : planHookLeftovers(scene, placed);
  const parts = await Promise.all([planObjects(scene), planRemovals(scene, placed), leftovers]);
  const possible = action === 'rollback' ? await withoutRefusedFields(parts.flat(), scene) : parts.flat();
  const checked = await blockRefusedDeletes(await checkMounts(await markLosses(possible, scene), scene), scene);
  const ordered = withObstaclesFirst(withWebhookFixesFirst(withClaimsFreed(await clearObstacles(checked, scene))));
  const steps = await withClaimsAndPods(
    await withPlannedLimits(await deferRefusals(ordered, placed, scene), scene),
    scene,
  );

  const values = content && last ? valueChanges(last.values, content.values) : [];
  const atRest = withoutExpiredJobs(steps);
  const found = content ? deployReasons(content, values, atRest, scene) : [];
  const findings = [...scene.problems, ...steps.flatMap(({ problems }) => problems), ...lackOfRights(steps)];
  const state = expectingRewrites(withInheritedFields(records.state, steps, scene.manualManagers.now));
  const planned = { operation: request.operation, content, steps, state };
  if (found.length === 0 && !goal.forced) return { ...idleWork(request, findings), ...planned, steps: atRest };

  const [namespace, { hooks, leftovers: ofFinishedHooks, problems }, kept, keeping] = await Promise.all([
    content && namespaceToCreate(scene),
    checkHooks(placed, steps, scene),
    listKept(steps, scene),
    planKeptValues(steps, scene),
  ]);
  kept.push(...keeping.kept);
  findings.push(...keeping.problems);
  findings.push(...problems, ...recordProblems(request, content), ...(namespace ? namespaceProblems(scene) : []));
  const reasons = [...new Set([...found, ...goal.reasons])];
  return {
    ...idleWork(request, findings),
    ...planned,
    steps: [...(await withoutKeptLosses(steps, keeping, scene)), ...ofFinishedHooks],
    action,
    reasons,
    rollbackTo,
    values,
    hooks,
    namespace,
    kept,
    toKeep: keeping.toKeep,
  };
}

/** An uninstall is the last chance to remove what any failed revision left. */
async function withOldFailures(request: PlanRequest, reader: ClusterReader): Promise<PlanRequest> {
  const { records } = request;
  const active = [...records.active, ...(await readOldFailures(reader, records))];
  return { ...request, records: { ...records, active } };
}

function goalOf({ operation, records }: PlanRequest): Goal | undefined {
  switch (operation.type) {
    case 'deploy': {
      const { rendered, force = false, reasons = [] } = operation;
      const action = deployAction(records);
      return { action, content: rendered, forced: force, reasons: force ? [...reasons, 'requested'] : reasons };
    }
    case 'rollback': {
      const { to } = operation;
      return { action: 'rollback', content: to, rollbackTo: to.number, forced: true, reasons: ['requested'] };
    }
    case 'uninstall': {
      // The history that `helm uninstall --keep-history` leaves is "not installed" already, but `destroy` removes it.
      const exists = operation.reason === 'not-installed' ? currentRevision(records) : records.last;
      return exists && { action: 'uninstall', forced: true, reasons: [operation.reason] };
    }
  }
}

export function idleWork(request: Omit<PlanRequest, 'operation'>, found: Problem[] = []): ReleaseWork {
  const { release, context, settings, records } = request;
  const findings = found.map((problem) => ({ ...problem, release: formatRelease(release), context }));
  const nothing = { reasons: [], values: [], hooks: [], steps: [], kept: [] };
  const state = records.state ?? { claims: [] };
  return { release, context, settings, records, action: 'none', state, ...nothing, findings, problems: findings };
}

function lackOfRights(steps: ObjectStep[]): Problem[] {
  if (!steps.some(({ withoutRights, action }) => withoutRights && action !== 'none')) return [];
  const message = 'your rights allow no dry run, so the server has not checked some changes';
  const hint = 'they are worked out locally, without defaults and admission; apply checks them before it writes';
  return [{ severity: 'notice', code: 'unverified', message, hint }];
}

function recordProblems({ release, records, recover }: PlanRequest, content: ReleaseContent | undefined): Problem[] {
  const pending = records.last && checkPending(records.last, { recover });
  return [...(pending ? [pending] : []), ...(content ? checkRecordSize(release, content) : [])];
}

async function namespaceToCreate(scene: Scene): Promise<KubeObject | undefined> {
  const name = scene.request.release.namespace;
  const key = namespaceKey(name);
  if (scene.request.outlook?.objects.has(key) || !(await scene.isNamespaceMissing(name))) return undefined;
  return scene.desired.get(key) ?? plainNamespace(name);
}

function namespaceProblems({ request: { release, settings }, desired }: Scene): Problem[] {
  if (desired.has(namespaceKey(release.namespace))) return [];
  const message = `the namespace ${release.namespace} does not exist`;
  if (settings.createNamespace) {
    return [{ severity: 'notice', code: 'namespace-created', message: `${message} and will be created` }];
  }
  return [{ severity: 'error', code: 'namespace-missing', message, hint: 'create it, or turn on createNamespace' }];
}

async function listKept(steps: ObjectStep[], scene: Scene): Promise<KeptObject[]> {
  const { operation, records } = scene.request;
  return [
    ...steps.flatMap(({ ref, keptBecause }) => (keptBecause ? [{ ...ref, reason: keptBecause }] : [])),
    ...(await keptClaims(steps, scene.pvcs)),
    ...(operation.type === 'uninstall' && records.last ? keptCrds(records.last, scene) : []),
  ];
}
