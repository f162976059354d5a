// Runs a slice of the cluster tests on the oldest supported Kubernetes. `npm test` ends with it.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { OLDEST_KUBE_VERSION } from './test-programs.mjs';

/** What depends most on the server's version: discovery, defaults, field ownership, policies and the sandbox itself. */
const SLICE = [
  'test/sandbox/control-plane.cluster.test.ts',
  'test/plan/merge/merge.cluster.test.ts',
  'test/plan/changes/deferred-refusals.cluster.test.ts',
  'test/plan/preflight/before-first-write.cluster.test.ts',
];

const options = {
  cwd: fileURLToPath(new URL('..', import.meta.url)),
  env: { ...process.env, KEELSON_TEST_KUBE_VERSION: OLDEST_KUBE_VERSION, KEELSON_TEST_KUBECONFIG: undefined },
  stdio: 'inherit',
};
for (const args of [
  ['scripts/bootstrap.mjs', 'test'],
  ['node_modules/vitest/vitest.mjs', 'run', ...SLICE],
]) {
  const { status } = spawnSync(process.execPath, args, options);
  if (status !== 0) process.exit(status ?? 1);
}
