import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { runProgram } from '../../src/core/system/program.js';
import { loadKubeconfig } from '../../src/kube/kubeconfig.js';
import { buildPath } from '../../src/kube/paths.js';
import { fieldSelector, labelSelector } from '../../src/kube/selector.js';
import { chooseProxy } from '../../src/net/proxy.js';
import { programs } from '../support/programs.js';
import { tempFile, tempFolder } from '../support/temp.js';

const config = (cluster: object = {}, user: object = {}, rest: object = {}) =>
  JSON.stringify({
    'current-context': 'prod',
    contexts: [{ name: 'prod', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: 'https://prod.example', ...cluster } }],
    users: [{ name: 'u', user }],
    ...rest,
  });

const failure = (code: string, message: RegExp) =>
  expect.objectContaining({ code, message: expect.stringMatching(message), hint: expect.any(String) });

describe('kubeconfig files', () => {
  test('merge as in kubectl: the first file wins, a missing one is skipped, paths start at their own file', async () => {
    const folder = tempFolder({
      'empty.yaml': '',
      'a/config':
        'contexts: [{name: x, context: {cluster: one, user: me, namespace: shop}}]\nusers: [{name: me, user: {token: first}}]',
      'b/config': `current-context: x
contexts: [{name: x, context: {cluster: two}}, {name: other, context: {cluster: two}}]
clusters: [{name: one, cluster: {server: "https://one.example/k8s", certificate-authority: ca.pem}}, {name: two, cluster: {server: "https://two.example"}}]
users: [{name: me, user: {token: second}}]`,
      'b/ca.pem': 'the authority',
    });
    const KUBECONFIG = ['missing', 'empty.yaml', 'a/config', 'b/config']
      .map((file) => path.join(folder, file))
      .join(path.delimiter);
    const viewed = await runProgram(programs.kubectl, ['config', 'view', '--minify', '--flatten', '-o', 'json'], {
      env: { KUBECONFIG },
    });
    const { contexts, clusters, users } = JSON.parse(viewed);

    const merged = loadKubeconfig({ env: { KUBECONFIG } });
    expect(merged.contexts).toEqual(['x', 'other']);
    expect(merged.files).toHaveLength(3);
    expect(merged.resolve()).toMatchObject({
      context: contexts[0].name,
      namespace: contexts[0].context.namespace,
      server: clusters[0].cluster.server,
      certificateAuthority: Buffer.from(clusters[0].cluster['certificate-authority-data'], 'base64'),
      user: { token: users[0].user.token },
    });
    expect(merged.resolve('other')).toMatchObject({ server: 'https://two.example', namespace: 'default', user: {} });
  });

  test('may be UTF-16, as PowerShell saves them', () => {
    const kubeconfig = tempFile('config', Buffer.from(`\ufeff${config()}`, 'utf16le'));
    expect(loadKubeconfig({ kubeconfig }).resolve().server).toBe('https://prod.example');
  });

  test('are looked for in the home folder last', () => {
    const HOME = tempFolder({ '.kube/config': config({ server: 'https://user:password@home.example:6443/' }) });
    expect(loadKubeconfig({ env: { HOME } }).resolve().server).toBe('https://home.example:6443');
    expect(() => loadKubeconfig({ env: { HOME, KUBECONFIG: 'typo' }, cwd: HOME })).toThrow(
      failure('kubeconfig-not-found', /KUBECONFIG.*typo/),
    );
    expect(() => loadKubeconfig({ env: { HOME: tempFolder() } })).toThrow(
      failure('kubeconfig-not-found', /no cluster/),
    );
  });

  test.each(['', 'apiVersion: v1\nkind: Config\ncontexts: null\ncurrent-context: ""\n'])(
    "%j in the home folder does not hide a pod's service account, but a named file does",
    (text) => {
      const HOME = tempFolder({ '.kube/config': text });
      const env = { HOME, KUBERNETES_SERVICE_HOST: 'api.example', KUBERNETES_SERVICE_PORT: '443' };
      const inPod = { env, serviceAccountFolder: tempFolder({ token: 'x', 'ca.crt': 'x' }) };
      expect(loadKubeconfig(inPod).resolve().context).toBe('in-cluster');
      const named = loadKubeconfig({ ...inPod, kubeconfig: path.join(HOME, '.kube/config') });
      expect(() => named.resolve()).toThrow(failure('unknown-context', /no context in/));
    },
  );

  test.each([
    ['an empty file', '', 'unknown-context', /no context in/],
    ['a file of another kind', '- a list', 'bad-kubeconfig', /not a kubeconfig/],
    ['no current context', config({}, {}, { 'current-context': '' }), 'unknown-context', /no current context/],
    ['an unknown context', config({}, {}, { 'current-context': 'prd' }), 'unknown-context', /"prd"/],
    ['a missing cluster', config({}, {}, { clusters: [] }), 'bad-kubeconfig', /the cluster "c"/],
    ['a missing user', config({}, {}, { users: null }), 'bad-kubeconfig', /the user "u"/],
    ['no server', config({ server: '' }), 'bad-kubeconfig', /no usable server/],
    ['a missing file', config({ 'certificate-authority': 'gone.pem' }), 'file-not-found', /gone\.pem/],
    ['a certificate without a key', config({}, { 'client-certificate-data': 'eA==' }), 'bad-kubeconfig', /no key/],
    ['a retired auth provider', config({}, { 'auth-provider': { name: 'gcp' } }), 'bad-kubeconfig', /"gcp"/],
    ['groups without a user', config({}, { 'as-groups': ['a'] }), 'bad-kubeconfig', /no user/],
    ['an old plugin', config({}, { exec: { command: 'x', apiVersion: 'v1alpha1' } }), 'bad-kubeconfig', /v1alpha1/],
  ])('%s is a clear error', (_name, text, code, message) => {
    expect(() => loadKubeconfig({ kubeconfig: tempFile('config', text) }).resolve()).toThrow(failure(code, message));
  });
});

test.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', '*', false],
  ['https://api.example.com', 'other.org, EXAMPLE.com', false],
  ['https://example.com', '.example.com', true],
  ['https://api.example.com', '*.example.com', false],
  ['https://notexample.com', 'example.com', true],
  ['https://example.com:6443', 'example.com:443', true],
  ['https://example.com', 'example.com:443', false],
  ['https://192.0.2.9', '192.0.2.0/24', false],
  ['https://192.0.2.9', '192.0.2.1,192.0.2.0/99', true],
  ['https://[2001:db8::1]:6443', '2001:db8::/32', false],
  ['https://[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
  ['https://localhost:6443', '', false],
  ['https://127.0.0.1:6443', '', false],
])('%s with NO_PROXY=%s goes through the proxy: %s', (server, NO_PROXY, proxied) => {
  const proxy = chooseProxy(new URL(server), undefined, { https_proxy: 'proxy.example:3128', NO_PROXY });
  expect(proxy?.href).toBe(proxied ? 'http://proxy.example:3128/' : undefined);
});

describe('no name changes what is asked for', () => {
  test.each(['', '.', '..', 'a/b', '%2e%2e'])('%j is refused in a path', (name) => {
    expect(() => buildPath(['api', 'v1', 'namespaces', name])).toThrow(failure('invalid-name', /cannot be a name/));
  });

  test('other characters are encoded', () => {
    expect(buildPath(['roles', 'a:b?c#d'], { dryRun: 'All', limit: undefined })).toBe(
      '/roles/a%3Ab%3Fc%23d?dryRun=All',
    );
    expect(fieldSelector({ 'metadata.name': 'a,b=c' })).toBe('metadata.name=a\\,b\\=c');
  });

  test('a label selector takes valid labels only', () => {
    expect(labelSelector({ a: 'x', 'b.io/c': ['y', 'z'], d: { not: 'v' } })).toBe('a=x,b.io/c in (y,z),d!=v');
    expect(() => labelSelector({ name: 'web,owner=x' })).toThrow(failure('invalid-label', /not a valid label/));
  });
});
