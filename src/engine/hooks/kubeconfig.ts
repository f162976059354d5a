import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { JsonObject } from '../../core/data/json.js';
import { attempt } from '../../core/errors.js';
import { overridesAccess } from '../../kube/helm-variables.js';
import { loadKubeconfig } from '../../kube/kubeconfig.js';
import { kubeconfigOf } from '../../kube/kubeconfig-export.js';
import type { CommandEvent } from '../../stack/model.js';
import type { LoadOptions } from '../runtime/options.js';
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
export function hookEnvironment(target: HookTarget, run: Run): HookEnvironment {
  const { env, dispose } = kubeconfigEnvironment(target, run);
  return { env: { ...env, ...impersonationVariables(run.runtime.options) }, dispose };
}

/** Helm's variables win over a kubeconfig, so those that this process inherited must not contradict the flags. */
function impersonationVariables({ as, asGroups = [] }: LoadOptions): HookEnvironment['env'] {
  // Helm would split a name at its commas, and so impersonate other groups.
  const groups = asGroups.some((group) => group.includes(',')) ? undefined : asGroups.join(',');
  return { ...(as && { HELM_KUBEASUSER: as }), ...(asGroups.length > 0 && { HELM_KUBEASGROUPS: groups }) };
}

function kubeconfigEnvironment({ context, event, ofRelease }: HookTarget, { runtime, clusters }: Run): HookEnvironment {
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
  const files = kubeconfig?.files ?? [];
  // kubectl knows neither our flags nor Helm's variables, and merges no fields of a user, so it needs a whole entry.
  const isOverridden = options.as || options.asGroups?.length || overridesAccess(process.env);
  if (wanted !== undefined && !preparing && isOverridden) {
    return withFirstFile(kubeconfigOf(clusters.access(wanted)), wanted, files);
  }
  const inPod = kubeconfig?.files.length === 0;
  if (wanted === undefined || inPod) return unchanged;
  // A `prepare` hook may write to the kubeconfig. kubectl writes to the first file, so none of ours may come before it.
  const makesContext = !ofRelease && !kubeconfig?.contexts.includes(wanted);
  const isCurrent = wanted === kubeconfig?.currentContext && !process.env.HELM_KUBECONTEXT;
  if (preparing && (makesContext || isCurrent)) {
    return { ...unchanged, env: { KUBECONFIG, HELM_KUBECONTEXT: context } };
  }
  return withFirstFile({ apiVersion: 'v1', kind: 'Config', 'current-context': wanted }, wanted, files);
}

/** The first file in KUBECONFIG decides the current context, and other contexts stay usable. */
function withFirstFile(config: JsonObject, context: string, files: string[]): HookEnvironment {
  const folder = mkdtempSync(path.join(tmpdir(), 'keelson-hook-'));
  const first = path.join(folder, 'kubeconfig');
  writeFileSync(first, JSON.stringify(config), { mode: 0o600 });
  return {
    env: { KUBECONFIG: [first, ...files].join(path.delimiter), HELM_KUBECONTEXT: context },
    dispose: () => rmSync(folder, { recursive: true, force: true }),
  };
}
