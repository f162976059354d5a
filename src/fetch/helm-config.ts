import { existsSync } from 'node:fs';
import path from 'node:path';
import { objectsAt, stringAt } from '../core/data/json.js';
import { readTextFile } from '../core/system/text-file.js';
import { userFolder } from '../core/system/user-folders.js';
import { parseYaml } from '../yaml/index.js';
import type { Repository } from './types.js';

/** Helm's own cache is never read, so only these two of its folders are needed. */
function helmFolder(kind: 'config' | 'data'): string {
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

/** What the user has added with `helm repo add`. */
export function readHelmRepositories(): Repository[] {
  const file = process.env.HELM_REPOSITORY_CONFIG || path.join(helmFolder('config'), 'repositories.yaml');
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
