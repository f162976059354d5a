import type { RequestListener } from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { onTestFinished, test } from 'vitest';
import { connect } from '../../src/kube/connect.js';
import { loadKubeconfig } from '../../src/kube/kubeconfig.js';
import { MAX_RESPONSE_BYTES } from '../../src/kube/response.js';
import { createAuthority, issueCertificate } from '../../src/sandbox/certificates.js';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { expectFinding, findingsOf } from '../support/findings.js';
import { tempFile } from '../support/temp.js';

const authority = createAuthority('cluster');

/** How reading a pod's log from a server with this handler ends. */
async function readingFrom(handler: RequestListener, clusterKeys = {}) {
  const server = https.createServer(issueCertificate(authority, 'server'), handler);
  onTestFinished(() => server.close().closeAllConnections());
  const cluster = {
    server: `https://127.0.0.1:${await listenOnLoopback(server)}`,
    'certificate-authority-data': btoa(authority.cert),
    ...clusterKeys,
  };
  const config = {
    'current-context': 'test',
    clusters: [{ name: 'test', cluster }],
    contexts: [{ name: 'test', context: { cluster: 'test' } }],
  };
  return findingsOf(async () => {
    const client = connect(loadKubeconfig({ kubeconfig: tempFile('config', JSON.stringify(config)) }).resolve());
    onTestFinished(() => client.close());
    await client.logs({ namespace: 'shop', name: 'web' });
  });
}

const MEBIBYTE = Buffer.alloc(2 ** 20);

test.each([
  ['identity', MEBIBYTE],
  ['gzip', gzipSync(MEBIBYTE)],
])('an answer over the limit is refused, with the encoding %s', async (encoding, part) => {
  const parts = Array(MAX_RESPONSE_BYTES / MEBIBYTE.length + 1).fill(part);
  const findings = await readingFrom((_request, response) => {
    Readable.from(parts).pipe(response.setHeader('content-encoding', encoding));
  });
  expectFinding(findings, 'response-too-large', '500 MiB');
});

test('a proxy-url that is no proxy is refused', async () => {
  const findings = await readingFrom((_request, response) => response.end(), { 'proxy-url': 'ftp://127.0.0.1' });
  expectFinding(findings, 'bad-proxy', 'proxy-url', 'socks5://');
});
