// The real programs that the tests and the demo run, and where they are kept. It runs before `npm ci`, so it imports
// nothing but Node's own modules.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

const userCache =
  process.env.XDG_CACHE_HOME || path.join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');

export const programsFolder = path.resolve(
  process.env.KEELSON_CACHE_HOME || path.join(userCache, 'keelson'),
  'test-programs',
);

/** Conda environments. Two versions of a program cannot share one, and the demo needs only `cluster`. */
export const condaEnvironments = {
  cluster: ['kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd'],
  peers: ['kubernetes-helm=4.2.0', 'helmfile=1.5.2', 'go-sops', 'age', 'kustomize', 'actionlint'],
  helm3: ['kubernetes-helm=3.19'],
  node: ['nodejs'],
};

/** Programs that are taken from the system: the names they go by, and their Debian package. */
export const systemPrograms = {
  registry: { names: ['docker-registry'], debian: 'docker-registry' },
  jsonnet: { names: ['jsonnet'], debian: 'jsonnet' },
  htpasswd: { names: ['htpasswd'], debian: 'apache2-utils' },
  chromium: { names: ['chromium', 'google-chrome', 'chromium-browser'], debian: 'chromium' },
  gpg: { names: ['gpg'], debian: 'gnupg' },
  gpgv: { names: ['gpgv'], debian: 'gpgv' },
  aws: { names: ['aws'], debian: 'awscli' },
  zsh: { names: ['zsh'], debian: 'zsh' },
  fish: { names: ['fish'], debian: 'fish' },
};

export function binFolder(environment) {
  return path.join(programsFolder, environment, 'bin');
}

export function findOnPath(names) {
  const folders = process.env.PATH?.split(path.delimiter) ?? [];
  return names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
}
