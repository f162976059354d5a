import { mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError, messageOf } from '../core/errors.js';
import { cacheFolder } from '../core/system/cache-folder.js';
import { findProgram, runProgram } from '../core/system/program.js';
import type { ProgramSearch } from './releases.js';

const NAMES = ['etcd', 'kube-apiserver', 'kube-controller-manager'] as const;
const CONDA_PROGRAMS = ['micromamba', 'mamba', 'conda'];
const KUBERNETES_MINOR = '1.34';

export type SandboxPrograms = Record<(typeof NAMES)[number], string>;

/** Finds the control plane's programs, and installs them into the cache when some are missing. */
export async function ensurePrograms(search: ProgramSearch = {}): Promise<SandboxPrograms> {
  const { env = process.env, signal, onProgress } = search;
  const onPath = env.PATH?.split(path.delimiter).filter(Boolean) ?? [];
  const installed = cacheFolder('sandbox', `kubernetes-${KUBERNETES_MINOR}`);
  // envtest's folders lack the controller manager, so each program is looked for on its own.
  const folders = [...(env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : []), ...onPath];
  const found = findAll(folders) ?? findAll([path.join(installed, 'bin')]);
  if (found) return found;

  const conda = CONDA_PROGRAMS.map((name) => findProgram(name, onPath)).find(Boolean);
  const fromConda = async (program: string, folder: string) => {
    onProgress?.(`Installing etcd and Kubernetes ${KUBERNETES_MINOR} from conda-forge (once)`);
    const source = ['--override-channels', '--channel', 'conda-forge', `kubernetes-server=${KUBERNETES_MINOR}`, 'etcd'];
    // We do not pass --quiet, because micromamba then fails without a message.
    await runProgram(program, ['create', '--yes', '--prefix', folder, ...source], { signal });
  };
  const fromReleases = async (folder: string) => {
    await (await import('./releases.js')).downloadReleases(path.join(folder, 'bin'), search);
  };

  const failures: string[] = [];
  for (const route of conda ? [(folder: string) => fromConda(conda, folder), fromReleases] : [fromReleases]) {
    try {
      return await installInto(installed, route);
    } catch (error) {
      signal?.throwIfAborted();
      failures.push(messageOf(error));
    }
  }
  const missing = NAMES.filter((name) => !findProgram(name, folders)).join(', ');
  throw new KeelsonError('sandbox-programs', `cannot install ${missing}: ${failures.join('\n')}`, {
    hint: `install micromamba, or put ${NAMES.join(', ')} on PATH or in KUBEBUILDER_ASSETS`,
  });
}

function findAll(folders: string[]): SandboxPrograms | undefined {
  const [etcd, apiServer, controllerManager] = NAMES.map((name) => findProgram(name, folders));
  if (!etcd || !apiServer || !controllerManager) return undefined;
  return { etcd, 'kube-apiserver': apiServer, 'kube-controller-manager': controllerManager };
}

/**
 * Installs beside `target` and then renames, so that an interrupted or concurrent run leaves no partial installation.
 */
async function installInto(target: string, install: (folder: string) => Promise<void>): Promise<SandboxPrograms> {
  mkdirSync(path.dirname(target), { recursive: true });
  const scratch = mkdtempSync(`${target}.partial-`);
  const inTarget = () => findAll([path.join(target, 'bin')]);
  try {
    await install(path.join(scratch, 'programs'));
    if (!inTarget()) {
      rmSync(target, { recursive: true, force: true });
      renameSync(path.join(scratch, 'programs'), target);
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  const programs = inTarget();
  if (!programs) throw new KeelsonError('sandbox-programs', 'some programs are still missing after the installation');
  return programs;
}
