import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { create } from 'tar';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { runProgram } from '../../src/core/system/program.js';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { ensurePrograms } from '../../src/sandbox/programs.js';
import { ETCD_VERSION } from '../../src/sandbox/releases.js';
import { tempFolder } from '../support/temp.js';

let cache: string;
beforeEach(() => {
  cache = tempFolder();
  vi.stubEnv('KEELSON_CACHE_HOME', cache);
  vi.stubEnv('no_proxy', '127.0.0.1');
});
afterEach(() => vi.unstubAllEnvs());

const script = (body: string) => `#!/bin/sh\nPATH=/usr/bin:/bin\n${body}\n`;
const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

function folderOf(scripts: Record<string, string>) {
  const folder = tempFolder(Object.fromEntries(Object.entries(scripts).map(([name, body]) => [name, script(body)])));
  for (const name of Object.keys(scripts)) chmodSync(path.join(folder, name), 0o755);
  return folder;
}

/** A server laid out like the makers' sites, whose programs print their own names and `suffix`. */
async function releaseSites(release = 'v1.34.3', suffix = '') {
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  const etcd = `etcd-${ETCD_VERSION}-linux-${architecture}`;
  const archive = path.join(tempFolder(), 'etcd.tar.gz');
  await create({ gzip: true, file: archive, cwd: folderOf({ etcd: 'echo etcd', etcdctl: '' }), prefix: etcd }, [
    'etcd',
    'etcdctl',
  ]);
  const files = new Map<string, string | Buffer>([
    [`/etcd/${ETCD_VERSION}/${etcd}.tar.gz`, readFileSync(archive)],
    [
      `/etcd/${ETCD_VERSION}/SHA256SUMS`,
      `${sha256('other')}  other.zip\n${sha256(readFileSync(archive))}  ${etcd}.tar.gz\n`,
    ],
  ]);
  for (const name of ['kube-apiserver', 'kube-controller-manager']) {
    const url = `/kubernetes/${release}/bin/linux/${architecture}/${name}`;
    const program = script(`echo ${name}${suffix}`);
    files.set(url, program).set(`${url}.sha256`, sha256(program));
  }
  const requests: string[] = [];
  const server = http.createServer(({ url = '' }, response) => {
    requests.push(url);
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  });
  const base = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  onTestFinished(() => void server.close());
  const fileEndingIn = (end: string) => String([...files.keys()].find((url) => url.endsWith(end)));
  return { sites: { kubernetes: `${base}/kubernetes`, etcd: `${base}/etcd` }, files, fileEndingIn, requests };
}

test('KUBEBUILDER_ASSETS comes first, and PATH fills its gaps', async () => {
  const { sites } = await releaseSites();
  const assets = folderOf({ etcd: '', 'kube-apiserver': '' });
  const onPath = folderOf({ etcd: '', 'kube-controller-manager': '' });
  expect(await ensurePrograms({ sites, env: { KUBEBUILDER_ASSETS: assets, PATH: onPath } })).toEqual({
    etcd: path.join(assets, 'etcd'),
    'kube-apiserver': path.join(assets, 'kube-apiserver'),
    'kube-controller-manager': path.join(onPath, 'kube-controller-manager'),
  });
});

test('missing programs come from conda-forge alone', async () => {
  const { sites, requests } = await releaseSites();
  const install = 'for name in etcd kube-apiserver kube-controller-manager; do cp "$0" "$4/bin/$name"; done';
  const onPath = folderOf({ mamba: `mkdir -p "$4/bin"; echo "$@" > "$0.args"; ${install}` });
  const { etcd } = await ensurePrograms({ sites, env: { PATH: onPath } });
  expect(etcd).toBe(path.join(cache, 'sandbox/kubernetes-1.34/bin/etcd'));
  expect(readFileSync(path.join(onPath, 'mamba.args'), 'utf8')).toContain('--override-channels --channel conda-forge');
  expect(requests).toEqual([]);
});

test('when conda fails, they come from the official releases, once', async () => {
  const { sites, requests } = await releaseSites();
  const search = { sites, env: { PATH: folderOf({ conda: 'exit 1' }) } };
  const programs = await ensurePrograms(search);
  for (const [name, file] of Object.entries(programs)) expect(await runProgram(file, [])).toBe(`${name}\n`);
  expect(await ensurePrograms(search)).toEqual(programs);
  expect(requests).toHaveLength(6);
});

test("when both ways fail, the error has conda's reason too", async () => {
  const { sites, files, fileEndingIn } = await releaseSites();
  files.delete(fileEndingIn('SHA256SUMS'));
  const micromamba = 'case "$*" in *--quiet*) ;; *) echo "Could not solve" >&2 ;; esac; exit 1';
  const search = { sites, env: { PATH: folderOf({ micromamba }) } };
  await expect(ensurePrograms(search)).rejects.toThrow(/Could not solve.*HTTP 404/s);
});

test.each([
  ['a changed program', 'kube-controller-manager', 'changed', /does not match its published checksum/],
  ['a changed archive', '.tar.gz', 'changed', /does not match its published checksum/],
  ['an empty checksum', 'kube-apiserver.sha256', '', /does not match its published checksum/],
  ['a missing checksum', 'SHA256SUMS', undefined, /SHA256SUMS: HTTP 404/],
])('%s installs nothing', async (_name, end, content, message) => {
  const { sites, files, fileEndingIn } = await releaseSites();
  if (content === undefined) files.delete(fileEndingIn(end));
  else files.set(fileEndingIn(end), content);
  await expect(ensurePrograms({ sites, env: {} })).rejects.toMatchObject({
    code: 'sandbox-programs',
    message: expect.stringMatching(message),
  });
  expect(readdirSync(path.join(cache, 'sandbox'))).toEqual([]);
});

const programsOf = (release: string) => {
  const report = `echo Kubernetes ${release}`;
  return folderOf({ etcd: '', 'kube-apiserver': report, 'kube-controller-manager': report });
};

test.each(['1.30', 'v1.30', '1.30.1'])('version %s passes over programs of other versions', async (kubeVersion) => {
  const { sites } = await releaseSites();
  const folders = ['v1.34.3', 'v1.300.1', 'v1.30.1'].map(programsOf);
  const found = await ensurePrograms({ sites, kubeVersion, env: { PATH: folders.join(path.delimiter) } });
  expect([found['kube-apiserver'], found['kube-controller-manager']].map(path.dirname)).toEqual([
    folders[2],
    folders[2],
  ]);
});

test.each([
  ['1.29', 'v1.29.4'],
  ['1.29.1', 'v1.29.1'],
])('version %s is downloaded as %s where PATH has another', async (kubeVersion, release) => {
  const { sites } = await releaseSites(release, ` ${release}`);
  const found = await ensurePrograms({ sites, kubeVersion, env: { PATH: programsOf('v1.34.3') } });
  expect(await runProgram(found['kube-apiserver'], [])).toBe(`kube-apiserver ${release}\n`);
});

test('an installation of another version than the one asked for is an error, and does not stay', async () => {
  const { sites } = await releaseSites('v1.29.1', ' v1.29.10');
  await expect(ensurePrograms({ sites, kubeVersion: '1.29.1', env: {} })).rejects.toThrow(
    /cannot install Kubernetes 1.29.1: .*another version/,
  );
  expect(readdirSync(path.join(cache, 'sandbox'))).toEqual([]);
});

test.each(['1.28', '1.35.0', '1.3', 'latest', '', '1.29/../x'])('version "%s" is refused', async (kubeVersion) => {
  const { sites } = await releaseSites();
  await expect(ensurePrograms({ sites, kubeVersion, env: {} })).rejects.toMatchObject({
    code: 'invalid-kube-version',
    hint: expect.stringContaining('1.29, 1.30, 1.31, 1.32, 1.33, 1.34'),
  });
});
