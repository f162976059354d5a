import { sandboxOptions } from './kube-version.js';

/** Starts the sandbox that all cluster tests share, unless KEELSON_TEST_KUBECONFIG names a running one. */
export default async function setup(): Promise<(() => Promise<void>) | undefined> {
  if (process.env.KEELSON_TEST_KUBECONFIG) return undefined;
  const { startSandbox } = await import('../../src/sandbox/sandbox.js');
  const sandbox = await startSandbox({ ...sandboxOptions, audit: true });
  process.env.KEELSON_TEST_KUBECONFIG = sandbox.kubeconfig;
  return sandbox.stop;
}
