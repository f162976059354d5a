import { type KubeObject, objectKey } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { formatRelease, type ReleaseContent } from '../core/release.js';
import type { ClusterReader } from '../kube/client.js';
import { checkPending } from '../records/pending.js';
import { checkRecordSize } from '../records/size.js';
import { droppedFieldsInUse } from './crd-safety.js';
import { Claims, dataLostBy } from './data-loss.js';
import { checkHooks, hooksFor } from './hooks.js';
import { withInheritedFields } from './inherited-fields.js';
import { isCrd } from './kinds.js';
import { planObjects } from './object-steps.js';
import { currentRevision, deployAction, deployReasons } from './reasons.js';
import { planRemovals } from './removals.js';
import { namespaceKey, type Scene, setScene } from './scene.js';
import { keptClaims, keptCrds, planHookLeftovers } from './uninstall.js';
import { valueChanges } from './value-changes.js';
import type { KeptObject, ObjectStep, PlanRequest, ReleaseWork } from './work.js';

/** Works out all that an operation would do to one release. It only reads and dry-runs. */
export async function planRelease(request: PlanRequest, reader: ClusterReader): Promise<ReleaseWork> {
  const { operation, records, settings, release } = request;
  const last = currentRevision(records);
  const content =
    operation.type === 'deploy' ? operation.rendered : operation.type === 'rollback' ? operation.to : undefined;
  if (operation.type === 'uninstall' && !(operation.reason === 'not-installed' ? last : records.last))
    return idleWork(request);

  const action = operation.type === 'deploy' ? deployAction(records) : operation.type;
  const renderedHooks = settings.skipHooks ? [] : hooksFor(action, (content ?? last)?.hooks ?? []);
  const scene = await setScene(
    request,
    reader,
    renderedHooks.flatMap(({ objects }) => objects),
  );
  const hooks = renderedHooks.map((step) => {
    return { ...step, objects: step.objects.map((object) => scene.catalog.place(object, release.namespace)) };
  });
  const claims = new Claims(reader);
  const parts = await Promise.all([
    planObjects(scene),
    planRemovals(scene),
    content ? [] : planHookLeftovers(scene, hooks),
  ]);
  const steps = await weighLosses(parts.flat(), claims, reader);

  const values = content && last ? valueChanges(last.values, content.values) : [];
  const found = content ? deployReasons(content, values, steps, scene) : [];
  const isAskedFor = operation.type !== 'deploy' || operation.force === true;
  const findings = [...scene.problems, ...steps.flatMap(({ problems }) => problems)];
  if (found.length === 0 && !isAskedFor)
    return { ...idleWork(request, findings), content, steps, state: stateAfter(request, steps) };

  const given =
    operation.type === 'uninstall' ? [operation.reason] : operation.type === 'deploy' ? (operation.reasons ?? []) : [];
  const [namespace, hookProblems, kept] = await Promise.all([
    content && missingNamespace(scene),
    checkHooks(hooks, scene),
    listKept(steps, claims, scene),
  ]);
  findings.push(...hookProblems, ...releaseProblems(request, { content, namespace, steps }));
  return {
    ...idleWork(request, findings),
    action,
    reasons: [...new Set([...found, ...given, ...(isAskedFor && content ? ['requested' as const] : [])])],
    rollbackTo: operation.type === 'rollback' ? operation.to.number : undefined,
    content,
    state: stateAfter(request, steps),
    values,
    hooks,
    namespace,
    steps,
    kept,
  };
}

export function idleWork(request: Omit<PlanRequest, 'operation'>, found: Problem[] = []): ReleaseWork {
  const { release, context, settings, records } = request;
  const findings = found.map((problem) => ({ ...problem, release: formatRelease(release), context }));
  const nothing = { reasons: [], values: [], hooks: [], steps: [], kept: [] };
  const state = records.state ?? { claims: [] };
  return { release, context, settings, records, action: 'none', state, ...nothing, findings, problems: findings };
}

function stateAfter({ records }: PlanRequest, steps: ObjectStep[]) {
  return withInheritedFields(records.state, steps);
}

/** Marks the steps that destroy data, and the CRD changes that would cut it out of other objects. */
function weighLosses(steps: ObjectStep[], claims: Claims, reader: ClusterReader): Promise<ObjectStep[]> {
  const rewritten = new Map(
    steps.filter(({ action }) => action !== 'none').map((step) => [objectKey(step.ref), step.predicted]),
  );
  return Promise.all(
    steps.map(async (step) => {
      const { action, live, desired } = step;
      const dataLoss = await dataLostBy(step, claims, reader);
      // A step that is reused from an earlier plan has been through here before.
      const problems = step.problems.filter(({ code }) => code !== 'crd-unchecked');
      if (live && desired && isCrd(desired) && (action === 'update' || action === 'adopt')) {
        problems.push(...(await droppedFieldsInUse({ live, desired }, rewritten, reader)));
      }
      return { ...step, dataLoss, problems };
    }),
  );
}

async function missingNamespace(scene: Scene): Promise<KubeObject | undefined> {
  const name = scene.request.release.namespace;
  const key = namespaceKey(name);
  if (scene.request.outlook?.objects.has(key) || !(await scene.isNamespaceMissing(name))) return undefined;
  return scene.desired.get(key) ?? { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
}

async function listKept(steps: ObjectStep[], claims: Claims, scene: Scene): Promise<KeptObject[]> {
  const { operation, records } = scene.request;
  return [
    ...steps.flatMap(({ ref, keptBecause }) => (keptBecause ? [{ ...ref, reason: keptBecause }] : [])),
    ...(await keptClaims(steps, claims)),
    ...(operation.type === 'uninstall' && records.last ? keptCrds(records.last, scene) : []),
  ];
}

function releaseProblems(
  { release, records, recover, settings }: PlanRequest,
  { content, namespace, steps }: { content?: ReleaseContent; namespace?: KubeObject; steps: ObjectStep[] },
): Problem[] {
  const pending = records.last && checkPending(records.last, { recover });
  const problems = [...(pending ? [pending] : []), ...(content ? checkRecordSize(release, content) : [])];
  if (
    namespace &&
    !steps.some(({ desired }) => desired?.kind === 'Namespace' && desired.metadata.name === release.namespace)
  ) {
    const subject = `the namespace ${release.namespace} does not exist`;
    const hint = 'create it, or turn on createNamespace';
    problems.push(
      settings.createNamespace
        ? { severity: 'notice', code: 'namespace-created', message: `${subject} and will be created` }
        : { severity: 'error', code: 'namespace-missing', message: subject, hint },
    );
  }
  return problems;
}
