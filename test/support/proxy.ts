import http2 from 'node:http2';
import https from 'node:https';
import type { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { type Access, cluster, KEEP_ALIVE, kubeconfigFor } from './cluster.js';
import { sandboxCertificate } from './users.js';

export interface ProxiedRequest {
  method: string;
  /** With the query. */
  path: string;
  headers: http2.IncomingHttpHeaders;
  body: string;
  /** Neither a read nor a dry run. */
  isWrite: boolean;
}

export type Verdict =
  /** Pass it on. */
  | undefined
  /** Cut the connection: before the server sees the request, or after it has carried it out. */
  | 'drop'
  | 'drop-response'
  /** Answer in the server's place, by default with a Status object. */
  | { status: number; headers?: Record<string, string>; body?: unknown };

/** Sees each request first. It may take its time, which delays the request. */
export type Interceptor = (request: ProxiedRequest) => Verdict | Promise<Verdict>;

export interface ApiProxy extends Access {
  requests: ProxiedRequest[];
  /** The most requests, watches aside, that were open at one time. */
  peakInFlight: number;
  connections: number;
  intercept: Interceptor | undefined;
  close(): Promise<void>;
}

const PER_HOP_HEADER = /^(:|host$|connection$|keep-alive$|transfer-encoding$)/;
const passedOn = (headers: http2.IncomingHttpHeaders) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !PER_HOP_HEADER.test(name)));

/** A loopback proxy (HTTP/2 and 1.1) in front of an API server. Its `kubeconfig` leads through it. */
export async function startProxy(intercept?: Interceptor, target: Access = cluster): Promise<ApiProxy> {
  const agent = new https.Agent({ ...KEEP_ALIVE, ca: target.ca });
  const sockets = new Set<Socket>();
  let inFlight = 0;

  async function handle(incoming: http2.Http2ServerRequest, outgoing: http2.Http2ServerResponse) {
    const { method, url, headers } = incoming;
    if (!/[?&]watch=/.test(url)) {
      proxy.peakInFlight = Math.max(proxy.peakInFlight, ++inFlight);
      outgoing.once('close', () => inFlight--);
    }
    const { remotePort } = incoming.socket;
    const cut = () => [...sockets].find((socket) => socket.remotePort === remotePort)?.destroy();
    const body = await buffer(incoming);
    const isWrite =
      method !== 'GET' && !/[?&]dryRun=All\b|\/selfsubject\w+$/.test(url) && !body.includes('"dryRun":["All"]');
    const request = { method, path: url, headers, body: body.toString(), isWrite };
    proxy.requests.push(request);

    const verdict = await proxy.intercept?.(request);
    if (verdict === 'drop') return void cut();
    if (typeof verdict === 'object') {
      const status = {
        kind: 'Status',
        apiVersion: 'v1',
        status: 'Failure',
        code: verdict.status,
        message: 'injected failure',
      };
      outgoing.writeHead(verdict.status, { 'content-type': 'application/json', ...verdict.headers });
      return void outgoing.end(JSON.stringify(verdict.body ?? status));
    }
    const forwarded = https.request(target.server + url, { method, agent, headers: passedOn(headers) }, (answer) => {
      if (verdict === 'drop-response') return void answer.resume().once('end', cut);
      outgoing.writeHead(answer.statusCode ?? 502, passedOn(answer.headers));
      answer.on('error', () => outgoing.destroy()).pipe(outgoing);
    });
    // A write that has reached the proxy is carried out even if its sender is gone, as on a real network.
    if (method === 'GET') outgoing.once('close', () => forwarded.destroy());
    forwarded.on('error', () => outgoing.destroy()).end(body);
  }

  const server = http2.createSecureServer(
    { ...sandboxCertificate('proxy'), allowHTTP1: true },
    (incoming, outgoing) => {
      handle(incoming, outgoing).catch((error) => {
        if (!incoming.aborted) throw error;
      });
    },
  );
  server.on('secureConnection', (socket) => {
    proxy.connections++;
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });
  const entry = { ...target, ca: cluster.ca, server: `https://127.0.0.1:${await listenOnLoopback(server)}` };
  const proxy: ApiProxy = {
    ...entry,
    kubeconfig: kubeconfigFor(entry),
    requests: [],
    peakInFlight: 0,
    connections: 0,
    intercept,
    close: () => {
      agent.destroy();
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
  return proxy;
}
