// Keelson writes a lock, its state and a record beside a release's objects. Quotas and policies hold for those too.
import { formatRef, type KubeObject, refOf } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { formatRelease } from '../core/release.js';
import type { ClusterReader } from '../kube/client.js';
import { leaseObject } from '../records/lease.js';
import { encodeRecord, recordRef } from '../records/record.js';
import { hasNewState, stateObject } from '../records/state.js';
import { type Answer, dryRun } from './dry-run.js';
import { outlookOf } from './outlook.js';
import { writesBehind } from './passing-refusals.js';
import { refusalInStandIn } from './stand-in-namespace.js';
import type { ReleaseWork } from './work.js';

interface Attempt {
  what: string;
  body: KubeObject;
  method: 'apply' | 'create';
}

/** Dry-runs them for the first release of each namespace. `works` are the releases of one cluster, in order. */
export async function bookkeepingProblems(works: readonly ReleaseWork[], reader: ClusterReader): Promise<Problem[]> {
  const changing = works.filter(({ action }) => action !== 'none');
  // A release that has no state yet is the harder case.
  const inOrder = [
    ...changing.filter(({ records }) => records.state),
    ...changing.filter(({ records }) => !records.state).reverse(),
  ];
  const tried = new Map(inOrder.map((work) => [work.release.namespace, work]));
  const found = await Promise.all(
    [...tried.values()].map(async (work) => {
      const { release, context } = work;
      const earlier = [...outlookOf(works.slice(0, works.indexOf(work))).objects.values()];
      const planned = works
        .flatMap(({ namespace }) => namespace ?? [])
        .find(({ metadata }) => metadata.name === release.namespace);
      const problems = await Promise.all(
        attemptsOf(work).map(async (attempt): Promise<Problem[]> => {
          const ref = refOf(attempt.body);
          const answer = await tryWrite(attempt, planned, reader);
          if (answer?.type !== 'denied') return [];
          const { serverMessage } = answer.error;
          if ((await writesBehind(serverMessage, ref, earlier, reader)).length > 0) return [];
          const message = `the cluster refuses ${attempt.what}, ${formatRef(ref)}: ${serverMessage}`;
          const hint = 'keelson cannot deploy without it: raise the quota, or exempt it from the policy';
          return [
            { severity: 'error', code: 'bookkeeping-refused', message, hint, release: formatRelease(release), context },
          ];
        }),
      );
      return problems.flat();
    }),
  );
  return found.flat();
}

function tryWrite(
  { body, method }: Attempt,
  namespace: KubeObject | undefined,
  reader: ClusterReader,
): Promise<Answer | undefined> {
  return namespace
    ? refusalInStandIn({ object: body, method, namespace }, reader)
    : dryRun(reader, refOf(body), { method, body });
}

function attemptsOf({ release, action, records, state, settings }: ReleaseWork): Attempt[] {
  const lease = leaseObject({ id: release, holder: 'a plan', seconds: 1 });
  const lock: Attempt = { what: "the release's lock", body: lease, method: 'create' };
  if (action === 'uninstall') return [lock];
  const version = (records.last?.number ?? 0) + 1;
  const { apiVersion, kind, ...identity } = recordRef(release, version);
  const labels = { ...records.active[0]?.labels, ...settings.recordLabels };
  const payload = { ...release, version, info: { status: `pending-${action}` } };
  const record = encodeRecord({ apiVersion, kind, metadata: { ...identity, labels } }, payload).object;
  const ownState = stateObject({ ...release, firstDeployed: '' }, { claims: [] });
  return [
    lock,
    { what: "the release's record", body: record, method: 'create' },
    ...(hasNewState(records, state) ? [{ what: "keelson's state", body: ownState, method: 'apply' as const }] : []),
  ];
}
