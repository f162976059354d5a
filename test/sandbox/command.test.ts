import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { keelson } from '../support/keelson.js';
import { tempFile } from '../support/temp.js';

test("`sandbox run` gives a command a cluster, passes its exit code on, and leaves the user's kubeconfig alone", async () => {
  const kubeconfig = tempFile('config', 'mine');
  const script = 'echo "$KUBECONFIG"; kubectl get nodes -o name; test -z "$HELM_KUBETOKEN" && exit 7';
  const { exitCode, stdout } = await keelson(['sandbox', 'run', '--', 'sh', '-c', script], {
    kubeconfig,
    withPrograms: true,
    env: { HELM_KUBETOKEN: 'of-another-cluster' },
  });
  const [kubeconfigPath = '', node] = stdout.split('\n');
  expect({ exitCode, node }).toEqual({ exitCode: 7, node: 'node/sandbox' });
  expect(existsSync(path.dirname(kubeconfigPath))).toBe(false);
  expect(readFileSync(kubeconfig, 'utf8')).toBe('mine');
});
