import { existsSync } from 'node:fs';
import path from 'node:path';
import { objectsAt, stringAt } from '../core/data/json.js';
import { readTextFile } from '../core/system/text-file.js';
import { userFolder } from '../core/system/user-folders.js';
import { parseYaml } from '../yaml/index.js';
import type { Repository } from './types.js';

function helmFolder(kind: 'cache' | 'config' | 'data'): string {
  return process.env[`HELM_${kind.toUpperCase()}_HOME`] || path.join(userFolder(kind), 'helm');
}

/** The folders that hold what `helm plugin install` has installed. */
export function helmPluginFolders(): string[] {
  const { HELM_PLUGINS } = process.env;
  return HELM_PLUGINS ? HELM_PLUGINS.split(path.delimiter) : [path.join(helmFolder('data'), 'plugins')];
}

/** The file that `helm registry login` writes. */
export function helmRegistryConfig(): string {
  return process.env.HELM_REGISTRY_CONFIG || path.join(helmFolder('config'), 'registry', 'config.json');
}

function helmRepositoryConfig(): string {
  return process.env.HELM_REPOSITORY_CONFIG || path.join(helmFolder('config'), 'repositories.yaml');
}

/** The variables that Helm sets for a plugin: what the user has set, or else Helm's defaults. */
export function helmVariables(): Record<string, string> {
  const defaults = {
    HELM_CACHE_HOME: helmFolder('cache'),
    HELM_CONFIG_HOME: helmFolder('config'),
    HELM_DATA_HOME: helmFolder('data'),
    HELM_PLUGINS: helmPluginFolders().join(path.delimiter),
    HELM_REGISTRY_CONFIG: helmRegistryConfig(),
    HELM_REPOSITORY_CONFIG: helmRepositoryConfig(),
    HELM_REPOSITORY_CACHE: path.join(helmFolder('cache'), 'repository'),
    HELM_CONTENT_CACHE: path.join(helmFolder('cache'), 'content'),
    HELM_DEBUG: 'false',
    HELM_NAMESPACE: 'default',
    HELM_MAX_HISTORY: '10',
    HELM_BURST_LIMIT: '100',
    HELM_QPS: '0.00',
    HELM_KUBECONTEXT: '',
    HELM_KUBETOKEN: '',
    HELM_KUBEASUSER: '',
    HELM_KUBEASGROUPS: '',
    HELM_KUBEAPISERVER: '',
    HELM_KUBECAFILE: '',
    HELM_KUBEINSECURE_SKIP_TLS_VERIFY: 'false',
    HELM_KUBETLS_SERVER_NAME: '',
  };
  return Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, process.env[name] || value]));
}

/** What the user has added with `helm repo add`. */
export function readHelmRepositories(): Repository[] {
  const file = helmRepositoryConfig();
  if (!existsSync(file)) return [];
  const content = parseYaml(readTextFile(file, "Helm's repository file"), { file });
  return objectsAt(content, 'repositories').map((entry) => {
    const text = (key: string) => stringAt(entry, key) || undefined;
    return {
      name: text('name'),
      url: text('url') ?? '',
      username: text('username'),
      password: text('password'),
      caFile: text('caFile'),
      certFile: text('certFile'),
      keyFile: text('keyFile'),
      skipTLSVerify: entry.insecure_skip_tls_verify === true,
      passCredentials: entry.pass_credentials_all === true,
    };
  });
}
