import { once } from 'node:events';
import net, { type Socket } from 'node:net';
import tls, { type ConnectionOptions, type SecureContext } from 'node:tls';
import { abortScope, onAbort } from '../core/system/abort.js';
import { connectToHost } from './first-address.js';
import { hostOf, portOf } from './proxy.js';
import { secureContextFor, type TlsOptions } from './trust.js';
import { openTunnel } from './tunnel.js';

const CONNECT_TIMEOUT_MS = 15_000;

export interface Route {
  server: URL;
  proxy?: URL;
  tlsServerName?: string;
  tls: TlsOptions;
}

/** Opens a connection to the server, through the proxy if there is one, and with TLS for an `https:` address. */
export async function dial(route: Route, protocols: string[], closed?: AbortSignal): Promise<Socket> {
  const { server, proxy } = route;
  const first = proxy ?? server;
  const attempt = abortScope(closed);
  const timer = setTimeout(() => attempt.abort(timeoutError()), CONNECT_TIMEOUT_MS);
  let socket: Socket | undefined;
  const stopListening = onAbort(attempt.signal, () => socket?.destroy(timeoutError()));
  try {
    socket = await connectToHost(hostOf(first), portOf(first), attempt.signal);
    attempt.signal.throwIfAborted();
    if (proxy?.protocol === 'https:') {
      socket = startTls(socket, hostOf(proxy), trustFor(route, 'proxy'));
      await once(socket, 'secureConnect');
    }
    if (proxy) await openTunnel(socket, proxy, server);
    if (server.protocol === 'https:') {
      const options = { ...trustFor(route, 'server'), ALPNProtocols: protocols };
      socket = startTls(socket, route.tlsServerName ?? hostOf(server), options);
      await once(socket, 'secureConnect');
    }
    return socket;
  } catch (error) {
    socket?.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
    stopListening();
    attempt.end();
  }
}

export function timeoutError(): Error {
  return Object.assign(new Error('no answer in time'), { code: 'ETIMEDOUT' });
}

/** What a proxy is checked against. As in Go, the authority that was given for the server counts for its proxy too. */
export function proxyTls({ ca, skipVerify }: TlsOptions): TlsOptions {
  return { ca, skipVerify, alsoSystem: true };
}

/** Parsing the system's authorities is slow, so the connections of a route share the result. */
const contexts = new WeakMap<Route, { server?: SecureContext; proxy?: SecureContext }>();

function trustFor(route: Route, peer: 'server' | 'proxy'): ConnectionOptions {
  const known = contexts.get(route) ?? {};
  contexts.set(route, known);
  known[peer] ??= secureContextFor(peer === 'proxy' ? proxyTls(route.tls) : route.tls);
  return { secureContext: known[peer], rejectUnauthorized: !route.tls.skipVerify };
}

function startTls(socket: Socket, name: string, options: ConnectionOptions): Socket {
  // An IP address is checked against the certificate, but may not be sent as the server name.
  const secured = tls.connect({ ...options, socket, host: name, servername: net.isIP(name) ? undefined : name });
  // An error event with no listener would crash the process. The next step reports an error between two steps.
  return secured.on('error', () => {});
}
