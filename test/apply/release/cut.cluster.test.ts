import { describe, test } from 'vitest';
import { KeelsonError } from '../../../src/core/errors.js';
import type { ClusterClient } from '../../../src/kube/client.js';
import { connect } from '../../../src/kube/connect.js';
import { loadKubeconfig } from '../../../src/kube/kubeconfig.js';
import type { ReleaseChangeSet } from '../../../src/plan/types.js';
import { listRevisions, readRecords } from '../../../src/records/history.js';
import { account, chartHook, map } from '../../fixtures/workloads.js';
import { carryOut, names } from '../../support/apply-runs.js';
import { helm3, helm4 } from '../../support/cluster.js';
import { startProxy, type Verdict } from '../../support/proxy.js';
import { admin, TestRelease } from '../../support/release.js';

const claims = [{ stack: 'cut', environment: 'default' }];

/** One release's scenario. Its objects are named after it, so that many share a namespace. */
function scenario(release: TestRelease) {
  const own = (name: string) => `${release.name}-${name}`;
  const hooks = [
    chartHook(account(own('hook')), ['pre-install', 'post-upgrade', 'pre-delete'], {
      deletePolicies: ['hook-succeeded'],
    }),
  ];
  const claimed = async (planning: Promise<ReleaseChangeSet>) => {
    const changeSet = await planning;
    return { ...changeSet, state: { ...changeSet.state, claims } };
  };
  return {
    install: () => claimed(release.plan([map(own('changed')), map(own('dropped'))], { hooks })),
    upgrade: () => claimed(release.plan([map(own('changed'), '2'), map(own('added'))], { hooks })),
    uninstall: () => release.planUninstall(),
  };
}

/** All that is in the cluster of a release, in words that do not depend on its name. */
async function remains(release: TestRelease) {
  const lists = ['ConfigMap', 'ServiceAccount'].map((kind) =>
    admin.list({ apiVersion: 'v1', kind, namespace: release.namespace }),
  );
  const objects = (await Promise.all(lists))
    .flatMap(({ items }) => items)
    .filter(({ metadata }) => metadata.name.startsWith(`${release.name}-`));
  const statuses = (await listRevisions(admin, release)).map(({ status }) => status);
  return {
    objects: objects.map(({ metadata, data }) => [metadata.name.slice(release.name.length), data]),
    hasState: (await names(release, 'Secret')).includes(`keelson.state.${release.name}`),
    claims: (await readRecords(admin, release)).state?.claims,
    current: statuses.filter((status) => status !== 'superseded' && status !== 'failed'),
    last: statuses.at(-1),
  };
}

type Fault = (client: ClusterClient, abort: AbortController) => Verdict;

const faults: Record<string, Fault> = {
  'a 500': () => ({ status: 500 }),
  'a lost answer': () => 'drop-response',
  // Nothing more is heard of the run, as after a SIGKILL.
  death(client, abort) {
    client.close();
    abort.abort(new KeelsonError('killed', 'killed'));
    return 'drop';
  },
};

describe.concurrent.each(['install', 'upgrade', 'uninstall'] as const)('an %s', (action) => {
  test.for(Object.keys(faults))(
    'that meets %s at any write is finished by the next apply',
    async (fault, { expect }) => {
      const { namespace } = await TestRelease.create();
      async function attempt(name: string, cutAt: number) {
        const release = new TestRelease(namespace, name);
        const plans = scenario(release);
        if (action !== 'install') await carryOut(await plans.install());
        const abort = new AbortController();
        let writes = 0;
        const proxy = await startProxy(({ isWrite }) =>
          isWrite && ++writes === cutAt ? faults[fault]?.(client, abort) : undefined,
        );
        const client = connect(loadKubeconfig(proxy).resolve());
        await carryOut(await plans[action](), { client, signal: abort.signal });
        client.close();
        await proxy.close();
        expect((await carryOut(await plans[action]())).error).toBeUndefined();
        return { release, writes };
      }

      const undisturbed = await attempt('whole', 0);
      const expected = await remains(undisturbed.release);
      expect(undisturbed.writes).toBeGreaterThan(6);
      expect(expected).toMatchObject(
        action === 'uninstall' ? { objects: [], hasState: false } : { current: ['deployed'], claims },
      );
      for (let cutAt = 1; cutAt <= undisturbed.writes; cutAt++) {
        const { release } = await attempt(`cut${cutAt}`, cutAt);
        await expect
          .poll(() => remains(release), { timeout: 60_000, message: `cut at write ${cutAt}` })
          .toEqual(expected);
      }

      if (fault !== 'death') return;
      for (const helm of [helm3, helm4]) {
        const listed = JSON.parse(await helm(['list', '-n', namespace, '-o', 'json'])).map(({ status }) => status);
        expect(listed).toEqual(action === 'uninstall' ? [] : Array(undisturbed.writes + 1).fill('deployed'));
      }
    },
  );
});
