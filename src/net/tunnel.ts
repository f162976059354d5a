import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import querystring from 'node:querystring';
import { messageOf, systemCodeOf } from '../core/errors.js';
import { hostOf, portOf } from './proxy.js';

/** The proxy was reached, and did not connect to the server. */
export class ProxyRefusal extends Error {}

/** Asks the proxy at the other end of `socket` to pass all further bytes to the server. */
export function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  return (proxy.protocol.startsWith('socks') ? tunnelBySocks : tunnelByConnect)(socket, proxy, server);
}

async function tunnelByConnect(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = `${server.hostname}:${portOf(server)}`;
  const request = http.request({
    method: 'CONNECT',
    path: target,
    headers: { Host: target, Connection: 'keep-alive', ...proxyHeaders(proxy) },
    createConnection: () => socket,
  });
  const [answer] = await once(request.end(), 'connect').catch((error) => {
    const isParseError = systemCodeOf(error)?.startsWith('HPE_');
    throw isParseError ? proxyFailure(proxy, server, 'it does not speak HTTP') : error;
  });
  const { statusCode }: IncomingMessage = answer;
  if (statusCode !== 200) throw proxyFailure(proxy, server, `HTTP ${statusCode}`);
}

async function tunnelBySocks(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const { SocksClient } = (await import('socks')).default;
  try {
    // The library would not notice that the socket closed while it was being loaded.
    if (socket.destroyed) throw new Error('it closed the connection');
    await SocksClient.createConnection({
      command: 'connect',
      existing_socket: socket,
      proxy: { type: 5, host: hostOf(proxy), port: portOf(proxy), ...loginOf(proxy) },
      destination: { host: hostOf(server), port: portOf(server) },
    });
  } catch (error) {
    // The library's error holds the proxy's password, so it is not kept as the cause.
    throw socket.errored ?? proxyFailure(proxy, server, messageOf(error));
  }
}

/** The login in an HTTP proxy's address, as a header. */
export function proxyHeaders(proxy: URL): Record<string, string> {
  const { userId, password } = loginOf(proxy);
  return userId ? { 'Proxy-Authorization': `Basic ${Buffer.from(`${userId}:${password}`).toString('base64')}` } : {};
}

function loginOf(proxy: URL): { userId: string; password: string } {
  return { userId: querystring.unescape(proxy.username), password: querystring.unescape(proxy.password) };
}

function proxyFailure(proxy: URL, server: URL, reason: string): ProxyRefusal {
  return new ProxyRefusal(`the proxy ${proxy.host} did not connect to ${server.host}: ${reason}`);
}
