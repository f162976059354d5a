import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { objectsAt, stringAt } from '../core/data/json.js';
import { readTextFile } from '../core/system/text-file.js';
import { parseYaml } from '../yaml/index.js';
import type { Repository } from './types.js';

function helmConfigFolder(): string {
  const { HELM_CONFIG_HOME, XDG_CONFIG_HOME, APPDATA } = process.env;
  if (HELM_CONFIG_HOME) return HELM_CONFIG_HOME;
  if (XDG_CONFIG_HOME) return path.join(XDG_CONFIG_HOME, 'helm');
  if (process.platform === 'win32' && APPDATA) return path.join(APPDATA, 'helm');
  return path.join(homedir(), process.platform === 'darwin' ? 'Library/Preferences' : '.config', 'helm');
}

/** The file that `helm registry login` writes. */
export function helmRegistryConfig(): string {
  return process.env.HELM_REGISTRY_CONFIG || path.join(helmConfigFolder(), 'registry', 'config.json');
}

/** What the user has added with `helm repo add`. */
export function readHelmRepositories(): Repository[] {
  const file = process.env.HELM_REPOSITORY_CONFIG || path.join(helmConfigFolder(), 'repositories.yaml');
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
