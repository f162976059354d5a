import { once } from 'node:events';
import net, { type Socket } from 'node:net';
import tls, { type ConnectionOptions } from 'node:tls';
import { onAbort } from '../core/system/abort.js';
import { hostOf, portOf } from '../net/proxy.js';
import { timeoutError } from './heartbeat.js';
import { openTunnel } from './tunnel.js';

const CONNECT_TIMEOUT_MS = 15_000;

export interface Route {
  server: URL;
  proxy?: URL;
  tlsServerName?: string;
  tls: ConnectionOptions;
}

/** Opens a connection to the server, through the proxy if there is one, and with TLS for an `https:` address. */
export async function dial(route: Route, protocols: string[], closed: AbortSignal): Promise<Socket> {
  const { server, proxy } = route;
  const first = proxy ?? server;
  let socket = net.connect({ host: hostOf(first), port: portOf(first), noDelay: true, keepAlive: true });
  const giveUp = () => socket.destroy(timeoutError());
  const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
  const stopListening = onAbort(closed, giveUp);
  try {
    await ready(socket, 'connect');
    if (proxy?.protocol === 'https:') {
      socket = startTls(socket, hostOf(proxy), {});
      await ready(socket, 'secureConnect');
    }
    if (proxy) await openTunnel(socket, proxy, server);
    if (server.protocol === 'https:') {
      socket = startTls(socket, route.tlsServerName ?? hostOf(server), { ...route.tls, ALPNProtocols: protocols });
      await ready(socket, 'secureConnect');
    }
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

function ready(socket: Socket, event: string): Promise<unknown> {
  // An error event with no listener would crash the process. An error between two steps, or on a socket that TLS has
  // wrapped, is reported by the next step.
  socket.on('error', () => {});
  return once(socket, event);
}

function startTls(socket: Socket, name: string, options: ConnectionOptions): Socket {
  // An IP address is checked against the certificate, but may not be sent as the server name.
  return tls.connect({ ...options, socket, host: name, servername: net.isIP(name) ? undefined : name });
}
