// An object that leaves a selected release may have moved to one that is not selected.
import { KeelsonError } from '../core/errors.js';
import { formatRef, type KubeObject, refOf } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { formatRelease } from '../core/release.js';
import { firstLineOf } from '../core/truncate.js';
import { Catalog } from '../plan/catalog.js';
import { deployAction } from '../plan/reasons.js';
import type { Heir } from '../plan/settle.js';
import { readRecords } from '../records/history.js';
import { readIfServed, viewCluster } from './cluster-view.js';
import { recallSecrets } from './known-secrets.js';
import type { PlannedRelease } from './plan-release.js';
import { prepare } from './prepare.js';
import type { Run } from './run.js';
import { mapLimited } from './schedule.js';
import { aboutRelease, type DeclaredTarget, idOf, reachableTargets, type Target } from './targets.js';

interface Heirs {
  heirs: Heir[];
  problems: Problem[];
}

/**
 * What the other declared releases of a cluster render. They are loaded only if one of `settled`, the releases that
 * were planned for that cluster, would delete an object.
 */
export async function findHeirs(settled: PlannedRelease[], chosen: Target[], run: Run): Promise<Heirs> {
  const deleting = settled.find(({ work }) =>
    work.steps.some(({ action, origin }) => action === 'delete' && origin === 'manifest'),
  );
  if (!deleting) return { heirs: [], problems: [] };
  const cluster = run.clusters.clusterOf(deleting.target.context);
  const taken = new Set(chosen.map(({ declared }) => declared));
  const others = reachableTargets(run).filter(
    ({ declared, context }) =>
      declared.enabled && declared.installed && !taken.has(declared) && run.clusters.clusterOf(context) === cluster,
  );
  const found = await mapLimited(others, run.concurrency, async (target): Promise<Heirs> => {
    try {
      return { heirs: await objectsWantedBy(target, run), problems: [] };
    } catch (error) {
      if (!(error instanceof KeelsonError) || run.signal?.aborted) throw error;
      return { heirs: [], problems: [unchecked(target, error)] };
    }
  });
  return { heirs: found.flatMap(({ heirs }) => heirs), problems: found.flatMap(({ problems }) => problems) };
}

async function objectsWantedBy(target: DeclaredTarget, run: Run): Promise<Heir[]> {
  const { namespace, settings } = target;
  const { reader } = run.clusters.client(target.context);
  const release = idOf(target);
  const records = await readRecords(reader, release);
  recallSecrets(records, run.project.secrets);
  const prepared = await prepare(target.declared, { ...target, records }, run);
  const isInstall = deployAction(records) === 'install';
  const { rendered } = await prepared.render({
    namespace,
    revision: (records.last?.number ?? 0) + 1,
    isInstall,
    isUpgrade: !isInstall,
    cluster: await viewCluster(reader, run.project.options),
    generated: {
      remembered: records.state?.generated,
      previous: records.active[0],
      readLive: (ref) => readIfServed(reader, ref),
    },
  });
  const catalog = new Catalog(await reader.discover(), []);
  const wanting = (origin: Heir['origin'], objects: KubeObject[]) =>
    objects.map((object) => ({ ref: refOf(catalog.place(object, namespace)), release, origin }));
  const crds = settings.skipCRDs ? [] : rendered.crds.flatMap(({ objects }) => objects);
  return [...wanting('manifest', rendered.objects), ...wanting('crds', crds)];
}

/** Only a warning: whoever deploys one release need not hold the keys to the others' values. */
function unchecked({ name, namespace, context }: Target, cause: KeelsonError): Problem {
  const reason = firstLineOf(cause.message);
  return {
    severity: 'warning',
    code: 'move-unchecked',
    message: `what is deleted here may have moved to ${formatRelease({ name, namespace })}, which is not selected and does not render: ${reason}`,
    hint: 'if it has, select that release too, so that the object is handed over',
    context,
  };
}

/** A move to a release that is not selected shows nowhere else in the plan. */
export function handoversIn({ target, work }: PlannedRelease, heirs: Heir[]): Problem[] {
  return work.steps.flatMap(({ ref, movesTo }) => {
    const to = movesTo && formatRelease(movesTo);
    if (!to || !heirs.some(({ release }) => formatRelease(release) === to)) return [];
    const object = formatRef(ref);
    const message = `${object} is not deleted but handed over to ${to}, which renders it and is not selected`;
    const hint = `apply ${to} to finish the move`;
    return aboutRelease(target, [{ severity: 'warning', code: 'handed-over', message, hint, object }]);
  });
}
