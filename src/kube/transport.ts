import http, { type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import http2, { type ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { messageOf } from '../core/errors.js';
import { onAbort, untilAborted } from '../core/system/abort.js';
import { dial, type Route, timeoutError } from '../net/dial.js';
import { watchForSilence } from './heartbeat.js';

/**
 * It is longer than the API server's own timeout of one minute, so that the server's more helpful error arrives first.
 */
export const SILENCE_TIMEOUT_MS = 75_000;
const SLOW_RESPONSE_MS = 3000;
/** API servers allow 100 streams a connection; beyond that, requests would queue behind watches that never end. */
const STREAMS_PER_SESSION = 90;
/** With the default window of 64 KiB, a large response would need one round trip for every 64 KiB. */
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

interface Connection {
  /** It resolves to `undefined` if the server does not support HTTP/2. */
  opened: Promise<ClientHttp2Session | undefined>;
  streams: number;
}

/** Kept-alive connections to one server under one TLS identity: HTTP/2 where it is offered, else HTTP/1.1. */
export class Transport {
  /** Whether the server was ever reached, even if it has answered nothing yet. */
  hasConnected = false;
  readonly #route: Route;
  readonly #connections = new Set<Connection>();
  readonly #sockets = new Set<Socket>();
  readonly #closed = new AbortController();
  #agent?: http.Agent;

  constructor(route: Route) {
    this.#route = route;
  }

  async send(request: HttpRequest): Promise<HttpResponse> {
    if (this.#agent) return sendByHttp1(this.#agent, this.#route.server, request);
    const connection =
      [...this.#connections].find(({ streams }) => streams < STREAMS_PER_SESSION) ?? this.#openConnection();
    connection.streams++;
    const session = await untilAborted(connection.opened, request.signal).catch((error) => {
      connection.streams--;
      throw error;
    });
    if (!session) return this.send(request);
    if (session.closed || session.destroyed) {
      this.#connections.delete(connection);
      throw new NotSentError(new Error('the connection was closed'));
    }
    session.ref();
    return sendByHttp2(session, request, () => {
      if (--connection.streams === 0 && !session.destroyed) session.unref();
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

  #openConnection(): Connection {
    const retire = () => this.#connections.delete(connection);
    const opened = this.#dial(['h2', 'http/1.1']).then((socket) => {
      if (!(socket instanceof TLSSocket) || socket.alpnProtocol !== 'h2') return this.#fallBack(socket);
      const session = http2.connect(this.#route.server.origin, {
        createConnection: () => socket,
        settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
        maxSessionMemory: 512,
      });
      session.once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
      session.unref();
      watchForSilence(session, socket, () => connection.streams > 0);
      // After a GOAWAY, open streams can finish, and new streams use a new connection.
      return session.on('goaway', retire).on('error', retire).on('close', retire);
    });
    opened.catch(retire);
    const connection: Connection = { opened, streams: 0 };
    this.#connections.add(connection);
    return connection;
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
      stream.destroy(timeoutError());
      // The connection may be dead without the operating system knowing yet.
      session.close();
    });
    let isAnswered = false;
    stream.on('response', (answer) => {
      isAnswered = true;
      resolve({ status: answer[':status'] ?? 0, headers: answer, body: stream });
    });
    stream.on('error', fail);
    const stopListening = onAbort(signal, () => stream.destroy(cancelled()));
    stream.on('close', () => {
      stopListening();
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
    outgoing.setTimeout(SILENCE_TIMEOUT_MS, () => outgoing.destroy(timeoutError()));
    // HTTP/1.1 has no ping. If this connection has died, the idle ones most likely have too.
    const slowTimer = setTimeout(dropIdleConnections, SLOW_RESPONSE_MS, agent).unref();
    outgoing.on('close', () => clearTimeout(slowTimer));
    outgoing.on('response', (answer) => {
      clearTimeout(slowTimer);
      resolve({ status: answer.statusCode ?? 0, headers: answer.headers, body: answer });
    });
    outgoing.on('error', reject);
    const stopListening = onAbort(signal, () => outgoing.destroy(cancelled()));
    outgoing.on('close', stopListening);
    outgoing.end(body);
  });
}

function dropIdleConnections({ freeSockets }: http.Agent): void {
  for (const socket of Object.values(freeSockets).flat()) socket?.destroy();
}

function cancelled(): Error {
  return Object.assign(new Error('the request was cancelled'), { name: 'AbortError', code: 'ABORT_ERR' });
}
