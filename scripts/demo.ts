// The story that `npm run demo` tells. It runs under `keelson sandbox run`, which provides and removes the cluster.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import colors from 'picocolors';
import { connect } from '../src/kube/connect.js';
import { loadKubeconfig } from '../src/kube/kubeconfig.js';

const [command = ''] = process.argv.slice(2);
const project = mkdtempSync(path.join(tmpdir(), 'keelson-demo-'));
const cluster = connect(loadKubeconfig().resolve());

function tell(text: string): void {
  console.log(`\n${colors.bold(colors.cyan(`# ${text}`))}`);
}

function keelson(args: string[], expectedExitCode = 0): void {
  console.log(colors.bold(`$ keelson ${args.join(' ')}`));
  const { status } = spawnSync(process.execPath, [command, ...args], { cwd: project, stdio: ['ignore', 1, 2] });
  if (status !== expectedExitCode) throw new Error(`keelson ${args[0]} exited with ${status}, not ${expectedExitCode}`);
}

/** The requests that kubectl sends for these commands, so that the demo needs no kubectl. */
async function editByHand(): Promise<void> {
  const deployment = (name: string) => ({ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name });
  console.log(colors.bold('$ kubectl -n shop scale deployment web --replicas=5'));
  const scale = { type: 'merge', body: { spec: { replicas: 5 } } } as const;
  await cluster.patch(deployment('web'), scale, { subresource: 'scale', fieldManager: 'kubectl' });

  console.log(colors.bold('$ kubectl -n shop set env deployment api DEBUG=true'));
  const containers = [{ name: 'app', env: [{ name: 'DEBUG', value: 'true' }] }];
  const setEnv = { type: 'strategic', body: { spec: { template: { spec: { containers } } } } } as const;
  await cluster.patch(deployment('api'), setEnv, { fieldManager: 'kubectl-set' });
}

function editValues(): void {
  const file = path.join(project, 'values', 'web.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('web:1.4.0', 'web:1.5.0').replace('30s', '60s'));
}

try {
  cpSync(fileURLToPath(new URL('../examples/demo', import.meta.url)), project, { recursive: true });
  tell('Install the stack in examples/demo on a sandbox: a real control plane whose pods are simulated.');
  keelson(['apply', '--yes']);

  tell('Someone changes the cluster by hand, and someone else edits values/web.yaml.');
  await editByHand();
  editValues();

  tell('The plan shows both, and tells them apart.');
  keelson(['plan', '--detailed-exitcode'], 2);

  tell('Apply does just that.');
  keelson(['apply', '--yes', '--suppress-diff']);

  tell('The next plan is empty.');
  keelson(['plan', '--detailed-exitcode']);

  tell('Clean up. The sandbox goes too.');
  keelson(['destroy', '--yes', '--suppress-diff']);
} finally {
  cluster.close();
  rmSync(project, { recursive: true, force: true });
}
