import http, { type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import http2, { type ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { messageOf } from '../core/errors.js';
import { onAbort, untilAborted } from '../core/system/abort.js';
import { dial, type Route } from './dial.js';
import { silence, watchForSilence } from './heartbeat.js';

/** Above the API server's own limit of a minute, so that its answer, which says more, comes first. */
export const SILENCE_TIMEOUT_MS = 75_000;
const DOUBT_MS = 3000;
/** API servers allow 100 streams a connection; beyond that, requests would queue behind watches that never end. */
const STREAMS_PER_SESSION = 90;
/** The default of 64 KiB would cost a large answer one round trip for each such piece. */
const WINDOW_BYTES = 16 * 1024 * 1024;

export interface HttpRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: Buffer;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** A failure before the server could have acted on the request, so that any request may be sent again. */
export class NotSentError extends Error {
  constructor(cause: unknown) {
    super(messageOf(cause), { cause });
  }
}

interface Lane {
  /** `undefined` once the server has turned out not to speak HTTP/2. */
  opened: Promise<ClientHttp2Session | undefined>;
  streams: number;
}

/** Kept-alive connections to one server under one TLS identity: HTTP/2 where it is offered, else HTTP/1.1. */
export class Transport {
  /** Whether the server was ever reached, even if it has answered nothing yet. */
  hasConnected = false;
  readonly #route: Route;
  readonly #lanes = new Set<Lane>();
  readonly #sockets = new Set<Socket>();
  readonly #closed = new AbortController();
  #agent?: http.Agent;

  constructor(route: Route) {
    this.#route = route;
  }

  async send(request: HttpRequest): Promise<HttpResponse> {
    if (this.#agent) return sendByHttp1(this.#agent, this.#route.server, request);
    const lane = [...this.#lanes].find(({ streams }) => streams < STREAMS_PER_SESSION) ?? this.#openLane();
    lane.streams++;
    const session = await untilAborted(lane.opened, request.signal).catch((error) => {
      lane.streams--;
      throw error;
    });
    if (!session) return this.send(request);
    if (session.closed || session.destroyed) {
      this.#lanes.delete(lane);
      throw new NotSentError(new Error('the connection was closed'));
    }
    session.ref();
    return sendByHttp2(session, request, () => {
      if (--lane.streams === 0 && !session.destroyed) session.unref();
    });
  }

  close(): void {
    this.#closed.abort();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #dial(protocols: string[]): Promise<Socket> {
    const socket = await dial(this.#route, protocols, this.#closed.signal).catch((cause) => {
      throw new NotSentError(cause);
    });
    this.hasConnected = true;
    this.#sockets.add(socket);
    return socket.once('close', () => this.#sockets.delete(socket));
  }

  #openLane(): Lane {
    const retire = () => this.#lanes.delete(lane);
    const opened = this.#dial(['h2', 'http/1.1']).then((socket) => {
      if (!(socket instanceof TLSSocket) || socket.alpnProtocol !== 'h2') return this.#fallBack(socket);
      const session = http2.connect(this.#route.server.origin, {
        createConnection: () => socket,
        settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
        maxSessionMemory: 512,
      });
      session.once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
      session.unref();
      watchForSilence(session, socket, () => lane.streams > 0);
      // After a GOAWAY the streams under way run to their end, and new ones take a new connection.
      return session.on('goaway', retire).on('error', retire).on('close', retire);
    });
    opened.catch(retire);
    const lane: Lane = { opened, streams: 0 };
    this.#lanes.add(lane);
    return lane;
  }

  #fallBack(socket: Socket): undefined {
    const spare = [socket.unref()];
    const connect = async () => {
      const first = spare.pop();
      return first && !first.destroyed ? first.ref() : this.#dial(['http/1.1']);
    };
    this.#agent ??= Object.assign(new http.Agent({ keepAlive: true }), {
      createConnection(_options: unknown, done: (error: Error | null, socket?: Socket) => void) {
        connect().then((connected) => done(null, connected), done);
      },
    });
    return undefined;
  }
}

function sendByHttp2(session: ClientHttp2Session, request: HttpRequest, onClose: () => void): Promise<HttpResponse> {
  const { method, path, headers, body, signal } = request;
  return new Promise((resolve, reject) => {
    const stream = session.request({ ...headers, ':method': method, ':path': path }, { endStream: !body });
    const fail = (error: Error) =>
      reject(stream.rstCode === http2.constants.NGHTTP2_REFUSED_STREAM ? new NotSentError(error) : error);
    stream.setTimeout(SILENCE_TIMEOUT_MS, () => {
      stream.destroy(silence());
      // The connection may be dead without the system knowing yet.
      session.close();
    });
    let isAnswered = false;
    stream.on('response', (answer) => {
      isAnswered = true;
      resolve({ status: answer[':status'] ?? 0, headers: answer, body: stream });
    });
    stream.on('error', fail);
    const letGo = onAbort(signal, () => stream.destroy(cancelled()));
    stream.on('close', () => {
      letGo();
      onClose();
      if (!isAnswered) fail(new Error('the connection was closed'));
    });
    if (body) stream.end(body);
  });
}

function sendByHttp1(agent: http.Agent, server: URL, request: HttpRequest): Promise<HttpResponse> {
  const { method, path, headers, body, signal } = request;
  return new Promise((resolve, reject) => {
    const outgoing = http.request({ agent, method, path, headers: { ...headers, host: server.host } });
    outgoing.setTimeout(SILENCE_TIMEOUT_MS, () => outgoing.destroy(silence()));
    // HTTP/1.1 has no ping. If this connection has died, the idle ones most likely have too.
    const doubt = setTimeout(dropIdleConnections, DOUBT_MS, agent).unref();
    outgoing.on('close', () => clearTimeout(doubt));
    outgoing.on('response', (answer) => {
      clearTimeout(doubt);
      resolve({ status: answer.statusCode ?? 0, headers: answer.headers, body: answer });
    });
    outgoing.on('error', reject);
    const letGo = onAbort(signal, () => outgoing.destroy(cancelled()));
    outgoing.on('close', letGo);
    outgoing.end(body);
  });
}

function dropIdleConnections({ freeSockets }: http.Agent): void {
  for (const socket of Object.values(freeSockets).flat()) socket?.destroy();
}

function cancelled(): Error {
  return Object.assign(new Error('the request was cancelled'), { name: 'AbortError', code: 'ABORT_ERR' });
}
