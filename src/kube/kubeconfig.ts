import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { getAt, isJsonObject, objectAt, objectsAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { readBytes, readTextFile } from '../core/system/text-file.js';
import { listChoices, suggest } from '../core/text/suggest.js';
import { locateKeys, parseYaml } from '../yaml/index.js';
import type { ClusterAccess, Kubeconfig } from './access.js';
import { impersonationFrom, withHelmVariables } from './helm-variables.js';
import { type ImpersonationOptions, withImpersonation } from './impersonation.js';
import { type KubeconfigEntry, readCluster, readUser, textAt } from './kubeconfig-entries.js';

const IN_CLUSTER_CONTEXT = 'in-cluster';
const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

interface KubeconfigOptions extends ImpersonationOptions {
  /**
   * One file, as `--kubeconfig`. Default: the files in KUBECONFIG, then `~/.kube/config`, then the pod's
   * ServiceAccount.
   */
  kubeconfig?: string;
  /** Default: `process.env`. */
  env?: Record<string, string | undefined>;
  /** What relative paths start from. Default: the working folder. */
  cwd?: string;
  /** Where a pod's token is mounted. Default: where the kubelet puts it. */
  serviceAccountFolder?: string;
}

type Entries = Map<string, KubeconfigEntry>;

/** Finds and merges kubeconfig files as kubectl does, but never falls back to a guessed server. */
export function loadKubeconfig(options: KubeconfigOptions = {}): Kubeconfig {
  const { env = process.env, cwd = process.cwd() } = options;
  const kubeconfig = withHelmVariables(() => findKubeconfig(options), env, cwd);
  return withImpersonation(kubeconfig, impersonationFrom(options, env));
}

function findKubeconfig(options: KubeconfigOptions): Kubeconfig {
  const { env = process.env, cwd = process.cwd() } = options;
  if (options.kubeconfig) return mergeFiles([path.resolve(cwd, options.kubeconfig)]);

  const listed = (env.KUBECONFIG ?? '').split(path.delimiter).filter(Boolean);
  if (listed.length > 0) {
    const files = listed.map((file) => path.resolve(cwd, file)).filter((file) => existsSync(file));
    if (files.length > 0) return mergeFiles(files);
    throw new KeelsonError('kubeconfig-not-found', `KUBECONFIG names no file that exists: ${listed.join(', ')}`, {
      hint: 'correct KUBECONFIG, or unset it to use ~/.kube/config',
    });
  }

  const usual = path.join(env.HOME || homedir(), '.kube', 'config');
  const atHome = existsSync(usual) ? mergeFiles([usual]) : undefined;
  // Images and tools leave an empty file there, which must not hide the pod's service account.
  if (atHome && (atHome.contexts.length > 0 || atHome.currentContext)) return atHome;
  const inCluster = inClusterAccess(env, options.serviceAccountFolder ?? SERVICE_ACCOUNT_FOLDER);
  if (inCluster) return onlyContext(inCluster);
  if (atHome) return atHome;
  throw new KeelsonError('kubeconfig-not-found', `no cluster is configured: ${usual} does not exist`, {
    hint: 'pass --kubeconfig or set KUBECONFIG; `keelson sandbox up` starts a cluster to try things on',
  });
}

/** The first file to set a name, or the current context, wins. */
function mergeFiles(files: string[]): Kubeconfig {
  const sections: Record<'context' | 'cluster' | 'user', Entries> = {
    context: new Map(),
    cluster: new Map(),
    user: new Map(),
  };
  let currentContext: string | undefined;
  for (const file of files) {
    const text = readTextFile(file, 'kubeconfig');
    const config = parseYaml(text, { file }) ?? {};
    if (!isJsonObject(config)) {
      throw new KeelsonError('bad-kubeconfig', 'this is not a kubeconfig: it should be a map', {
        file,
        line: locateKeys(text)([]),
        hint: 'check the path in --kubeconfig or KUBECONFIG',
      });
    }
    currentContext ??= textAt(config, 'current-context');
    for (const [section, entries] of Object.entries(sections)) {
      for (const item of objectsAt(config, `${section}s`)) {
        const name = String(getAt(item, 'name') ?? '');
        if (!entries.has(name)) entries.set(name, { name, file, fields: objectAt(item, section) ?? {} });
      }
    }
  }

  const contexts = [...sections.context.keys()];
  return {
    files,
    currentContext,
    contexts,
    resolve(wanted) {
      const name = wanted || currentContext;
      const context = name === undefined ? undefined : sections.context.get(name);
      if (!context) throw missingContext(name, contexts, files.join(', '));
      const cluster = referredEntry(context, 'cluster', sections.cluster);
      const user = textAt(context.fields, 'user') && referredEntry(context, 'user', sections.user);
      return {
        context: context.name,
        namespace: textAt(context.fields, 'namespace') ?? 'default',
        ...readCluster(cluster),
        user: user ? readUser(user, cluster) : {},
      };
    },
  };
}

function referredEntry(context: KubeconfigEntry, section: string, entries: Entries): KubeconfigEntry {
  const name = textAt(context.fields, section) ?? '';
  const entry = entries.get(name);
  if (entry) return entry;
  throw new KeelsonError(
    'bad-kubeconfig',
    `context "${context.name}" names the ${section} "${name}", which is missing`,
    {
      file: context.file,
      hint: entries.size > 0 ? suggest(name, [...entries.keys()]) : `add it under "${section}s"`,
    },
  );
}

function missingContext(name: string | undefined, contexts: string[], where: string): KeelsonError {
  if (contexts.length === 0) {
    return new KeelsonError('unknown-context', `there is no context${name ? ` "${name}"` : ''} in ${where}`, {
      hint: "fetch the cluster's credentials, or pass another file with --kubeconfig",
    });
  }
  if (name === undefined) {
    return new KeelsonError('unknown-context', `no current context is set in ${where}`, {
      hint: `pass --kube-context with one of: ${contexts.join(', ')}`,
    });
  }
  return new KeelsonError('unknown-context', `there is no context "${name}" in ${where}`, {
    hint: listChoices(contexts),
  });
}

function inClusterAccess(env: Record<string, string | undefined>, folder: string): ClusterAccess | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = path.join(folder, 'token');
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  const namespaceFile = path.join(folder, 'namespace');
  const mountedNamespace = existsSync(namespaceFile) ? readTextFile(namespaceFile, 'namespace file').trim() : '';
  return {
    context: IN_CLUSTER_CONTEXT,
    server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
    namespace: env.POD_NAMESPACE || mountedNamespace || 'default',
    certificateAuthority: readBytes(path.join(folder, 'ca.crt'), 'certificate authority'),
    insecureSkipTlsVerify: false,
    disableCompression: false,
    user: { tokenFile },
  };
}

function onlyContext(access: ClusterAccess): Kubeconfig {
  return {
    files: [],
    currentContext: access.context,
    contexts: [access.context],
    resolve(wanted) {
      if (!wanted || wanted === access.context) return access;
      // A stack meant for a named cluster must not land on whichever one the pod happens to run in.
      throw new KeelsonError('unknown-context', `there is no context "${wanted}": this pod has no kubeconfig`, {
        hint: `pass --kube-context ${access.context} to use the pod's own cluster, or set KUBECONFIG`,
      });
    },
  };
}
