import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { attempt } from '../../core/errors.js';
import { loadKubeconfig } from '../../kube/kubeconfig.js';
import type { CommandEvent } from '../../stack/model.js';
import type { Run } from '../runtime/run.js';

interface HookTarget {
  /** `undefined` is the current context. */
  context: string | undefined;
  event: CommandEvent;
  ofRelease: boolean;
}

interface HookEnvironment {
  env: Record<string, string | undefined>;
  dispose(): void;
}

/** The environment in which a hook's `kubectl` and `helm` reach the release's cluster. */
export function hookEnvironment(
  { context, event, ofRelease }: HookTarget,
  { runtime, clusters }: Run,
): HookEnvironment {
  const { cwd, options } = runtime;
  // A hook runs in its file's folder, where a relative path means something else.
  const named = options.kubeconfig ? [options.kubeconfig] : process.env.KUBECONFIG?.split(path.delimiter);
  const KUBECONFIG = named?.flatMap((file) => (file ? path.resolve(cwd, file) : [])).join(path.delimiter);
  const unchanged = { env: { KUBECONFIG }, dispose() {} };

  // A `prepare` hook may log in or choose the context, so the run must not have read the kubeconfig before it.
  const preparing = event === 'prepare';
  // There may be no kubeconfig, as when rendering in CI. A hook that needs one will say so.
  const kubeconfig = attempt(() =>
    preparing ? loadKubeconfig({ kubeconfig: options.kubeconfig, cwd }) : clusters.kubeconfig,
  );
  const wanted = context ?? kubeconfig?.currentContext;
  const inPod = kubeconfig?.files.length === 0;
  if (wanted === undefined || inPod) return unchanged;
  // A `prepare` hook may write to the kubeconfig. kubectl writes to the first file, so none of ours may come before it.
  const makesContext = !ofRelease && !kubeconfig?.contexts.includes(wanted);
  const isCurrent = wanted === kubeconfig?.currentContext && !process.env.HELM_KUBECONTEXT;
  if (preparing && (makesContext || isCurrent)) {
    return { ...unchanged, env: { KUBECONFIG, HELM_KUBECONTEXT: context } };
  }
  return withCurrentContext(wanted, kubeconfig?.files ?? []);
}

/** The first file in KUBECONFIG decides the current context: no credential is copied, and other contexts stay usable. */
function withCurrentContext(context: string, files: string[]): HookEnvironment {
  const folder = mkdtempSync(path.join(tmpdir(), 'keelson-hook-'));
  const first = path.join(folder, 'kubeconfig');
  writeFileSync(first, JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': context }));
  return {
    env: { KUBECONFIG: [first, ...files].join(path.delimiter), HELM_KUBECONTEXT: context },
    dispose: () => rmSync(folder, { recursive: true, force: true }),
  };
}
