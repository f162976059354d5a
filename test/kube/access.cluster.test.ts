import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { ClusterClient } from '../../src/kube/client.js';
import { connect } from '../../src/kube/connect.js';
import { loadKubeconfig } from '../../src/kube/kubeconfig.js';
import { createAuthority } from '../../src/sandbox/certificates.js';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { base64 } from '../support/base64.js';
import { cluster, uniqueName } from '../support/cluster.js';
import { type FileTree, tempFolder } from '../support/temp.js';
import { sandboxCertificate } from '../support/users.js';
import { clientFor } from './clients.js';

const serverPort = Number(new URL(cluster.server).port);

function setUp({
  server = {},
  user = { token: cluster.token },
  files = {},
}: {
  server?: object;
  user?: object;
  files?: FileTree;
}) {
  const config = {
    'current-context': 'here',
    contexts: [{ name: 'here', context: { cluster: 'c', user: 'u' } }],
    clusters: [
      { name: 'c', cluster: { server: cluster.server, 'certificate-authority-data': base64(cluster.ca), ...server } },
    ],
    users: [{ name: 'u', user }],
  };
  const folder = tempFolder({ ...files, config: JSON.stringify(config) });
  return { folder, kubeconfig: path.join(folder, 'config') };
}

async function whoAmI(client: ClusterClient) {
  const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview', metadata: { name: '' } };
  return (await client.create(review)).status.userInfo;
}

async function serve(server: net.Server) {
  onTestFinished(() => void server.close());
  return listenOnLoopback(server);
}

describe('credentials', () => {
  test('a client certificate, from files beside the kubeconfig', async () => {
    const { cert, key } = sandboxCertificate('ada', { groups: ['ops'] });
    const client = clientFor(
      setUp({ user: { 'client-certificate': 'c.pem', 'client-key': 'k.pem' }, files: { 'c.pem': cert, 'k.pem': key } }),
    );
    expect(await whoAmI(client)).toMatchObject({ username: 'ada', groups: expect.arrayContaining(['ops']) });
  });

  test('impersonation, with groups, a UID and extras', async () => {
    const as = {
      as: 'zoë',
      'as-uid': '7',
      'as-groups': ['a', 'b'],
      'as-user-extra': { 'example.com/scope': ['x', 'y'] },
    };
    expect(await whoAmI(clientFor(setUp({ user: { token: cluster.token, ...as } })))).toEqual({
      username: 'zoë',
      uid: '7',
      groups: ['a', 'b', 'system:authenticated'],
      extra: { 'example.com/scope': ['x', 'y'] },
    });
  });

  test('a token file is read again once its token is refused', async () => {
    const access = setUp({ user: { tokenFile: 'token' }, files: { token: 'expired' } });
    const client = clientFor(access);
    await expect(client.discover()).rejects.toMatchObject({
      code: 'unauthorized',
      hint: expect.stringMatching(/log in/),
    });
    writeFileSync(path.join(access.folder, 'token'), `${cluster.token}\n`);
    expect((await client.discover()).apiVersions).toContain('apps/v1');
  });

  test("a pod's own ServiceAccount, but not for a named context", async () => {
    const serviceAccountFolder = tempFolder({ token: cluster.token, 'ca.crt': cluster.ca, namespace: 'jobs' });
    const env = {
      HOME: tempFolder(),
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: String(serverPort),
    };
    const config = loadKubeconfig({ env, serviceAccountFolder });
    const client = connect(config.resolve());
    onTestFinished(() => client.close());
    expect(client).toMatchObject({ context: 'in-cluster', namespace: 'jobs' });
    expect(await whoAmI(client)).toEqual(await whoAmI(clientFor()));
    expect(() => config.resolve('prod')).toThrow(/no context "prod"/);
  });
});

describe('login plugins', () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const script = `
    const { appendFileSync, readFileSync } = require('node:fs');
    appendFileSync(process.env.CALLS, process.env.KUBERNETES_EXEC_INFO + '\\n');
    const answers = JSON.parse(process.argv[1]);
    const status = answers[readFileSync(process.env.CALLS, 'utf8').split('\\n').length - 2];
    console.error('visit the login page');
    if (!status) process.exit(3);
    console.log(JSON.stringify({ apiVersion: '${apiVersion}', kind: 'ExecCredential', status }));`;

  /** A plugin that gives these answers in order, and then fails. */
  function plugin(answers: object[], more: object = {}) {
    const log = path.join(tempFolder({ calls: '' }), 'calls');
    const args = ['-e', script, JSON.stringify(answers)];
    const exec = { apiVersion, command: process.execPath, args, env: [{ name: 'CALLS', value: log }], ...more };
    const calls = () =>
      readFileSync(log, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    return { ...setUp({ user: { exec } }), calls };
  }
  const namespace = { apiVersion: 'v1', kind: 'Namespace', name: 'default' };

  test('run once for concurrent requests of all clients, and are told about the cluster', async () => {
    const { kubeconfig, calls } = plugin([{ token: cluster.token }], { provideClusterInfo: true });
    const access = loadKubeconfig({ kubeconfig }).resolve();
    const said: string[] = [];
    const clients = [1, 2].map(() =>
      connect(access, { interactive: false, onPluginOutput: (text) => said.push(text) }),
    );
    await Promise.all(clients.flatMap((client) => Array.from({ length: 5 }, () => client.get(namespace))));
    for (const client of clients) client.close();

    const told = { server: cluster.server, 'certificate-authority-data': base64(cluster.ca) };
    expect(calls()).toEqual([{ apiVersion, kind: 'ExecCredential', spec: { interactive: false, cluster: told } }]);
    expect(said.join('')).toBe('visit the login page\n');
  });

  test('may answer in YAML, have a PATH of their own, and leave a program running', async () => {
    const answer = `apiVersion: ${apiVersion}\nkind: ExecCredential\nstatus:\n  token: ${cluster.token}\n  expirationTimestamp: 2999-01-01T00:00:00Z`;
    const running = path.join(tempFolder({ running: '' }), 'running');
    onTestFinished(() => rmSync(running));
    const args = ['-c', 'while [ -e "$0" ]; do /bin/sleep 0.2; done & echo "$1"', running, answer];
    const exec = { apiVersion, command: 'sh', args, env: [{ name: 'PATH', value: tempFolder() }] };
    expect(await whoAmI(clientFor(setUp({ user: { exec } }), { interactive: false }))).toEqual(
      await whoAmI(clientFor()),
    );
  });

  test('run again when the token expires or is refused', async () => {
    const expired = { token: cluster.token, expirationTimestamp: '2000-01-01T00:00:00Z' };
    const access = plugin([expired, { token: 'revoked' }, { token: cluster.token }]);
    const client = clientFor(access);
    for (let n = 0; n < 3; n++) expect(await client.get(namespace)).toMatchObject({ kind: 'Namespace' });
    expect(access.calls()).toHaveLength(3);
  });

  test('that fail are not run again for each waiting request', async () => {
    const access = plugin([]);
    const client = clientFor(access, { maxInFlight: 1 });
    const outcomes = await Promise.allSettled([1, 2, 3].map(() => client.get(namespace)));
    expect(outcomes).toMatchObject(Array(3).fill({ reason: { code: 'login-failed' } }));
    expect(access.calls()).toHaveLength(1);
  });

  test('may give certificates; a renewed one gets a new connection', async () => {
    const issue = (name: string) => {
      const { cert, key } = sandboxCertificate(name);
      return { clientCertificateData: cert, clientKeyData: key };
    };
    const client = clientFor(
      plugin([{ ...issue('first'), expirationTimestamp: '2000-01-01T00:00:00Z' }, issue('second')]),
    );
    await client.version();
    expect((await whoAmI(client)).username).toBe('second');
  });

  test.each([
    ['fails', [], {}, { code: 'login-failed', message: expect.stringMatching(/exit code 3: visit the login page$/) }],
    ['gives nothing', [{}], {}, { code: 'login-failed', message: expect.stringMatching(/neither a token/) }],
    ['needs a terminal', [], { interactiveMode: 'Always' }, { message: expect.stringMatching(/needs a terminal/) }],
    ['is missing', [], { command: './absent', installHint: 'ask us' }, { code: 'program-not-found', hint: 'ask us' }],
  ])('one that %s is a clear error', async (_name, answers, more, error) => {
    await expect(clientFor(plugin(answers, more), { interactive: false }).version()).rejects.toMatchObject(error);
  });
});

describe('connecting to the server', () => {
  function tunnel(socket: net.Socket, port: number) {
    const onward = net.connect(port, '127.0.0.1');
    for (const end of [socket, onward]) end.on('error', () => {});
    socket.pipe(onward).pipe(socket);
  }

  async function connectProxy(login: string) {
    const targets: string[] = [];
    const server = http.createServer().on('connect', ({ url = '', headers }, socket: net.Socket) => {
      if (headers['proxy-authorization'] !== `Basic ${base64(login)}`) return socket.end('HTTP/1.1 407 No\r\n\r\n');
      targets.push(url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      return tunnel(socket, serverPort);
    });
    return { targets, port: await serve(server) };
  }

  test('through an HTTP proxy with a login, to a name that is valid only with tls-server-name', async () => {
    const { port, targets } = await connectProxy('me:p@ss');
    const server = { server: 'https://cluster.invalid', 'proxy-url': `http://me:p%40ss@127.0.0.1:${port}` };
    const client = clientFor(setUp({ server: { ...server, 'tls-server-name': 'localhost' } }));
    await Promise.all([client.version(), client.discover()]);
    expect(targets).toEqual(['cluster.invalid:443']);
    await expect(clientFor(setUp({ server })).version()).rejects.toMatchObject({
      code: 'cluster-tls',
      hint: expect.stringMatching(/tls-server-name/),
    });
  });

  test("a proxy's refusal names the proxy, not the password", async () => {
    const { port } = await connectProxy('me:right');
    await expect(
      clientFor(setUp({ server: { 'proxy-url': `http://me:wrong@127.0.0.1:${port}` } })).version(),
    ).rejects.toMatchObject({
      message: `the proxy 127.0.0.1:${port} did not connect to 127.0.0.1:${serverPort}: HTTP 407`,
    });
  });

  /** RFC 1928, with the login of RFC 1929 if `login` is given. */
  async function socksProxy(login?: string) {
    const requests: Buffer[] = [];
    const server = net.createServer(async (socket) => {
      const answer = async (...bytes: number[]) => {
        socket.write(Buffer.from(bytes));
        return (await once(socket, 'data'))[0];
      };
      await once(socket, 'data');
      let request = await answer(5, login ? 2 : 0);
      if (login) {
        const userEnd = 2 + request[1];
        const given = `${request.subarray(2, userEnd)}:${request.subarray(userEnd + 1)}`;
        if (given !== login) return socket.end(Buffer.from([1, 1]));
        request = await answer(1, 0);
      }
      requests.push(request);
      socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      return tunnel(socket, serverPort);
    });
    return { requests, port: await serve(server) };
  }

  test('through a SOCKS5 proxy', async () => {
    const { port, requests } = await socksProxy();
    const client = clientFor(setUp({ server: { 'proxy-url': `socks5://127.0.0.1:${port}` } }));
    expect((await client.version()).major).toBe('1');
    expect(requests).toEqual([Buffer.from([5, 1, 0, 1, 127, 0, 0, 1, serverPort >> 8, serverPort & 0xff])]);
  });

  test('through a SOCKS5 proxy with a login, which resolves the name itself', async () => {
    const { port, requests } = await socksProxy('me:p@ss');
    const versionWith = (password: string) => {
      const server = { server: 'https://cluster.invalid', 'tls-server-name': 'localhost' };
      const proxy = `socks5://me:${password}@127.0.0.1:${port}`;
      return clientFor(setUp({ server: { ...server, 'proxy-url': proxy } })).version();
    };
    expect((await versionWith('p%40ss')).major).toBe('1');
    expect(requests.map(String)).toEqual([expect.stringContaining('cluster.invalid')]);

    const error = await versionWith('hunter2').catch((failure) => failure);
    expect(error.message).toMatch(`the proxy 127.0.0.1:${port} did not connect to cluster.invalid: `);
    expect(inspect(error, { depth: null })).not.toContain('hunter2');
  });

  test.each([
    ['http', 'SSH-2.0\r\n', /does not speak HTTP/],
    ['http', '', /connection was dropped/],
    ['socks5', 'SSH-2.0\r\n', /did not connect to/],
    ['socks5', '', /did not connect to/],
  ])('a %s proxy that answers %j is a clear error', async (scheme, answer, message) => {
    const port = await serve(net.createServer((socket) => socket.once('data', () => socket.end(answer))));
    const client = clientFor(setUp({ server: { 'proxy-url': `${scheme}://127.0.0.1:${port}` } }));
    await expect(client.version()).rejects.toMatchObject({
      code: 'cluster-unreachable',
      message: expect.stringMatching(message),
    });
  });

  test('by HTTP/1.1 on one kept-alive connection, under a path prefix', async () => {
    let connections = 0;
    const front = https.createServer(sandboxCertificate('front'), (incoming, outgoing) => {
      const { method, headers, url = '' } = incoming;
      if (!url.startsWith('/k8s/c-1/')) return void outgoing.writeHead(404).end();
      const onward = https.request(cluster.server + url.slice('/k8s/c-1'.length), { method, headers, ca: cluster.ca });
      incoming.pipe(
        onward.on('response', (answer) => answer.pipe(outgoing.writeHead(answer.statusCode ?? 0, answer.headers))),
      );
    });
    front.on('secureConnection', () => connections++);
    const client = clientFor(setUp({ server: { server: `https://127.0.0.1:${await serve(front)}/k8s/c-1/` } }));
    const metadata = { name: uniqueName() };
    for (let n = 0; n < 3; n++) {
      expect(await client.dryRun.create({ apiVersion: 'v1', kind: 'Namespace', metadata })).toMatchObject({ metadata });
    }
    expect(connections).toBe(1);
  });

  test('a GOAWAY costs no request, not even a write', async () => {
    let served = 0;
    const server = http2.createSecureServer(sandboxCertificate('front'), ({ stream }, response) => {
      served++;
      stream.session?.close();
      response.end('{}');
    });
    const client = clientFor(setUp({ server: { server: `https://127.0.0.1:${await serve(server)}` } }));
    const create = () => client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'x' } });
    await create();
    await Promise.all([create(), create(), create()]);
    expect(served).toBe(4);
  });

  // The API server hangs up on a client that it does not know, and refuses the streams that were under way.
  test('a refused stream is sent again before any answer, and leaves the retry with a new token', async () => {
    const tokens: unknown[] = [];
    const server = http2.createSecureServer(sandboxCertificate('front')).on('stream', (stream, headers) => {
      stream.on('error', () => {});
      if (tokens.push(headers.authorization) === 1) return stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
      writeFileSync(path.join(access.folder, 'token'), 'new');
      stream.respond({ ':status': headers.authorization === 'Bearer new' ? 200 : 401 });
      stream.end('{}');
    });
    const address = `https://127.0.0.1:${await serve(server)}`;
    const access = setUp({ server: { server: address }, user: { tokenFile: 'token' }, files: { token: 'old' } });
    await clientFor(access).version();
    expect(tokens).toEqual(['Bearer old', 'Bearer old', 'Bearer new']);
  });

  test('a closed port is reported at once, in one line', async () => {
    const closed = net.createServer();
    const server = `https://127.0.0.1:${await listenOnLoopback(closed)}`;
    await once(closed.close(), 'close');
    const client = clientFor(setUp({ server: { server } }));
    await expect(client.version()).rejects.toMatchObject({
      code: 'cluster-unreachable',
      message: `cannot reach here at ${server}: the connection was refused`,
    });
    expect(client.requests.reads).toBe(1);
  });

  test("another cluster's authority, a broken key, plain HTTP and a web page are told apart", async () => {
    const failureOf = (options: Parameters<typeof setUp>[0]) =>
      clientFor(setUp(options))
        .version()
        .catch((error) => `${error.code}: ${error.hint}`);
    const port = await serve(
      http.createServer((incoming, response) => response.end(`<html>${incoming.headers.authorization}`)),
    );
    const brokenKey = {
      'client-certificate-data': base64(sandboxCertificate('x').cert),
      'client-key-data': base64('no key'),
    };

    expect(
      await failureOf({ server: { 'certificate-authority-data': base64(createAuthority('other').cert) } }),
    ).toMatch(/^cluster-tls: .*authority/);
    expect(await failureOf({ user: brokenKey })).toMatch(/^cluster-tls: .*client certificate and key/);
    expect(await failureOf({ server: { server: `https://127.0.0.1:${port}` } })).toMatch(
      /^cluster-tls: .*does not speak TLS/,
    );
    expect(await failureOf({ server: { server: `http://127.0.0.1:${port}` } })).toMatch(/^not-a-cluster/);
  });

  test('credentials are never sent without TLS', async () => {
    const sent: string[] = [];
    const port = await serve(
      http.createServer((incoming, response) => {
        sent.push(...Object.keys(incoming.headers));
        response.end(JSON.stringify({ major: '1', minor: '34', gitVersion: 'v1.34.0' }));
      }),
    );
    await clientFor(setUp({ server: { server: `http://127.0.0.1:${port}` } })).version();
    expect(sent).toContain('user-agent');
    expect(sent).not.toContain('authorization');
  });
});
