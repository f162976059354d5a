import { mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError, messageOf } from '../core/errors.js';
import { cacheFolder } from '../core/system/cache-folder.js';
import { findProgram, runProgram, tryProgram } from '../core/system/program.js';
import type { ProgramSearch } from './releases.js';
import { DEFAULT_VERSION, isVersion, parseVersion } from './versions.js';

const NAMES = ['etcd', 'kube-apiserver', 'kube-controller-manager'] as const;
const CONDA_PROGRAMS = ['micromamba', 'mamba', 'conda'];

export type SandboxPrograms = Record<(typeof NAMES)[number], string>;

type Finder = (folders: string[]) => Promise<SandboxPrograms | undefined>;

/** Finds the control plane's programs, and installs them into the cache when some are missing or of another version. */
export async function ensurePrograms(search: ProgramSearch = {}): Promise<SandboxPrograms> {
  const { env = process.env, signal, onProgress } = search;
  const asked = search.kubeVersion === undefined ? undefined : parseVersion(search.kubeVersion);
  const version = asked ?? DEFAULT_VERSION;
  const find: Finder = (folders) => findAll(folders, asked, signal);
  const onPath = env.PATH?.split(path.delimiter).filter(Boolean) ?? [];
  const installed = cacheFolder('sandbox', `kubernetes-${version}`);
  // envtest's folders lack the controller manager, so each program is looked for on its own.
  const folders = [...(env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : []), ...onPath];
  const found = (await find(folders)) ?? (await find([path.join(installed, 'bin')]));
  if (found) return found;

  const conda = CONDA_PROGRAMS.map((name) => findProgram(name, onPath)).find(Boolean);
  const fromConda = async (program: string, folder: string) => {
    onProgress?.(`Installing etcd and Kubernetes ${version} from conda-forge (once)`);
    const source = ['--override-channels', '--channel', 'conda-forge', `kubernetes-server=${version}`, 'etcd'];
    // We do not pass --quiet, because micromamba then fails without a message.
    await runProgram(program, ['create', '--yes', '--prefix', folder, ...source], { signal });
  };
  const fromReleases = async (folder: string) => {
    await (await import('./releases.js')).downloadReleases(path.join(folder, 'bin'), version, search);
  };

  const failures: string[] = [];
  for (const route of conda ? [(folder: string) => fromConda(conda, folder), fromReleases] : [fromReleases]) {
    try {
      return await installInto(installed, route, find);
    } catch (error) {
      signal?.throwIfAborted();
      failures.push(messageOf(error));
    }
  }
  const missing = asked ? `Kubernetes ${asked}` : NAMES.filter((name) => !findProgram(name, folders)).join(', ');
  throw new KeelsonError('sandbox-programs', `cannot install ${missing}: ${failures.join('\n')}`, {
    hint: `install micromamba, or put ${NAMES.join(', ')} on PATH or in KUBEBUILDER_ASSETS`,
  });
}

async function findAll(folders: string[], version?: string, signal?: AbortSignal): ReturnType<Finder> {
  const find = async (name: string) => {
    if (version === undefined || name === 'etcd') return findProgram(name, folders);
    for (const program of folders.flatMap((folder) => findProgram(name, [folder]) ?? [])) {
      if (isVersion((await tryProgram(program, ['--version'], { signal })).stdout, version)) return program;
    }
    return undefined;
  };
  const [etcd, apiServer, controllerManager] = await Promise.all(NAMES.map(find));
  if (!etcd || !apiServer || !controllerManager) return undefined;
  return { etcd, 'kube-apiserver': apiServer, 'kube-controller-manager': controllerManager };
}

/**
 * Installs beside `target` and then renames, so that an interrupted or concurrent run leaves no partial installation.
 */
async function installInto(
  target: string,
  install: (folder: string) => Promise<void>,
  find: Finder,
): Promise<SandboxPrograms> {
  mkdirSync(path.dirname(target), { recursive: true });
  const scratch = mkdtempSync(`${target}.partial-`);
  const inTarget = () => find([path.join(target, 'bin')]);
  try {
    await install(path.join(scratch, 'programs'));
    if (!(await inTarget())) {
      rmSync(target, { recursive: true, force: true });
      renameSync(path.join(scratch, 'programs'), target);
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  const programs = await inTarget();
  if (programs) return programs;
  rmSync(target, { recursive: true, force: true });
  throw new KeelsonError('sandbox-programs', 'the installed programs are incomplete, or of another version');
}
