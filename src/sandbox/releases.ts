import { createHash } from 'node:crypto';
import { createWriteStream, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { KeelsonError, messageOf } from '../core/errors.js';
import { releaseOf } from './versions.js';

export const ETCD_VERSION = 'v3.6.5';

export interface ReleaseSites {
  kubernetes: string;
  etcd: string;
}

const OFFICIAL_SITES: ReleaseSites = {
  kubernetes: 'https://dl.k8s.io/release',
  etcd: 'https://github.com/etcd-io/etcd/releases/download',
};

const GO_ARCHITECTURES: Record<string, string> = { x64: 'amd64', arm64: 'arm64', ppc64: 'ppc64le', s390x: 's390x' };

/** Downloads the programs into `folder`, each checked against its published checksum. */
export async function downloadReleases(
  folder: string,
  version: string,
  { sites = OFFICIAL_SITES, signal, onProgress }: ProgramSearch,
) {
  const architecture = GO_ARCHITECTURES[process.arch];
  if (process.platform !== 'linux' || !architecture) {
    throw new KeelsonError(
      'sandbox-programs',
      `Kubernetes publishes no server for ${process.platform}/${process.arch}`,
    );
  }
  const dispatcher = new EnvHttpProxyAgent();
  const get = async (url: string) => {
    const response = await fetch(url, { dispatcher, signal }).catch((error: Error) => {
      throw new KeelsonError('download-failed', `cannot download ${url}: ${messageOf(error.cause ?? error)}`);
    });
    if (!response.ok) throw new KeelsonError('download-failed', `cannot download ${url}: HTTP ${response.status}`);
    return response;
  };
  const download = async (site: string, name: string, checksumsName: string) => {
    onProgress?.(`Downloading ${site}/${name} (once)`);
    const expected = checksumFor(name, await (await get(`${site}/${checksumsName}`)).text());
    const hash = createHash('sha256');
    const { body } = await get(`${site}/${name}`);
    async function* hashed() {
      for await (const chunk of body ?? []) {
        hash.update(chunk);
        yield chunk;
      }
    }
    await pipeline(hashed, createWriteStream(path.join(folder, name), { mode: 0o755 }));
    if (hash.digest('hex') !== expected) {
      throw new KeelsonError('sandbox-programs', `${site}/${name} does not match its published checksum`);
    }
  };

  mkdirSync(folder, { recursive: true });
  try {
    for (const name of ['kube-apiserver', 'kube-controller-manager']) {
      await download(`${sites.kubernetes}/${releaseOf(version)}/bin/linux/${architecture}`, name, `${name}.sha256`);
    }
    const etcd = `etcd-${ETCD_VERSION}-linux-${architecture}`;
    await download(`${sites.etcd}/${ETCD_VERSION}`, `${etcd}.tar.gz`, 'SHA256SUMS');
    const archive = path.join(folder, `${etcd}.tar.gz`);
    await extract({ file: archive, cwd: folder, strip: 1, preserveOwner: false }, [`${etcd}/etcd`]);
    rmSync(archive);
  } finally {
    await dispatcher.destroy();
  }
}

/** Reads both forms: a checksum alone, and lines of checksum and file name. */
function checksumFor(name: string, checksums: string): string | undefined {
  const lines = checksums.split('\n').map((line) => line.trim().split(/\s+\*?/));
  return lines.find(([digest, file = name]) => digest && file === name)?.[0];
}

export interface ProgramSearch {
  /** As in `1.29` or `1.29.4`. Default: that of the programs that are found, else the newest supported one. */
  kubeVersion?: string;
  /** Where PATH and KUBEBUILDER_ASSETS are read. Default: this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** Default: the official download sites of Kubernetes and etcd. */
  sites?: ReleaseSites;
  signal?: AbortSignal;
  /** Called before each step that takes a while. */
  onProgress?: (message: string) => void;
}
