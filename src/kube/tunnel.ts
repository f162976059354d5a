import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import querystring from 'node:querystring';
import { KeelsonError, messageOf, systemCodeOf } from '../core/errors.js';
import { hostOf, portOf } from '../net/proxy.js';

/** Asks the proxy at the other end of `socket` to pass all further bytes to the server. */
export function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  return (proxy.protocol.startsWith('socks') ? tunnelBySocks : tunnelByConnect)(socket, proxy, server);
}

async function tunnelByConnect(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = `${server.hostname}:${portOf(server)}`;
  const { userId, password } = loginOf(proxy);
  const login = Buffer.from(`${userId}:${password}`).toString('base64');
  const request = http.request({
    method: 'CONNECT',
    path: target,
    headers: { Host: target, Connection: 'keep-alive', ...(userId && { 'Proxy-Authorization': `Basic ${login}` }) },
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

function loginOf(proxy: URL): { userId: string; password: string } {
  return { userId: querystring.unescape(proxy.username), password: querystring.unescape(proxy.password) };
}

function proxyFailure(proxy: URL, server: URL, reason: string): KeelsonError {
  return new KeelsonError(
    'cluster-unreachable',
    `the proxy ${proxy.host} did not connect to ${server.host}: ${reason}`,
    {
      hint: "check the proxy's address and login, or add the cluster to NO_PROXY",
    },
  );
}
