import { once } from 'node:events';
import net, { type Socket } from 'node:net';
import querystring from 'node:querystring';
import tls, { type ConnectionOptions } from 'node:tls';
import { KeelsonError } from '../core/errors.js';
import { onAbort } from '../core/system/abort.js';
import { hostOf, portOf } from '../net/proxy.js';

const CONNECT_TIMEOUT_MS = 15_000;

export interface Route {
  server: URL;
  proxy?: URL;
  tlsServerName?: string;
  tls: ConnectionOptions;
}

/** Opens a connection to the server, through its proxy and with TLS where it has them. */
export async function dial(route: Route, protocols: string[], closed: AbortSignal): Promise<Socket> {
  const { server, proxy } = route;
  const first = proxy ?? server;
  let socket = net.connect({ host: hostOf(first), port: portOf(first), noDelay: true, keepAlive: true });
  const giveUp = () => socket.destroy(Object.assign(new Error('no answer in time'), { code: 'ETIMEDOUT' }));
  const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
  const letGo = onAbort(closed, giveUp);
  try {
    await ready(socket, 'connect');
    if (proxy?.protocol === 'https:') {
      socket = startTls(socket, hostOf(proxy), {});
      await ready(socket, 'secureConnect');
    }
    if (proxy) await (proxy.protocol.startsWith('socks') ? tunnelBySocks : tunnelByConnect)(socket, proxy, server);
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
    letGo();
  }
}

function ready(socket: Socket, event: string): Promise<unknown> {
  // An error between two steps, or on a socket that TLS has wrapped, shows in the next step; it must not go unhandled.
  socket.on('error', () => {});
  return once(socket, event);
}

function startTls(socket: Socket, name: string, options: ConnectionOptions): Socket {
  // An IP address is checked against the certificate, but may not be sent as the server name.
  return tls.connect({ ...options, socket, host: name, servername: net.isIP(name) ? undefined : name });
}

async function tunnelByConnect(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = `${server.hostname}:${portOf(server)}`;
  const login = Buffer.from(loginOf(proxy).join(':')).toString('base64');
  const authorization = proxy.username ? `Proxy-Authorization: Basic ${login}\r\n` : '';
  socket.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n${authorization}\r\n`);
  let head = '';
  while (!head.endsWith('\r\n\r\n') && head.length < 16_384) head += (await readBytes(socket, 1)).toString('latin1');
  const status = /^HTTP\/1\.\d (\d+)/.exec(head)?.[1];
  if (status !== '200') throw refusal(proxy, server, status ? `HTTP ${status}` : 'it does not speak HTTP');
}

/** RFC 1928, with the login of RFC 1929. */
async function tunnelBySocks(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const counted = (text: string) => [Buffer.byteLength(text), ...Buffer.from(text)];
  const exchange = (request: number[], answerLength: number) => {
    socket.write(Buffer.from(request));
    return readBytes(socket, answerLength);
  };
  const [, method] = await exchange(proxy.username ? [5, 2, 0, 2] : [5, 1, 0], 2);
  const loggedIn =
    method === 0 || (method === 2 && (await exchange([1, ...loginOf(proxy).flatMap(counted)], 2))[1] === 0);
  if (!loggedIn) throw refusal(proxy, server, 'the login failed');

  const port = portOf(server);
  const [, reply, , addressType, nameLength = 0] = await exchange(
    [5, 1, 0, 3, ...counted(hostOf(server)), port >> 8, port & 0xff],
    5,
  );
  if (reply !== 0) throw refusal(proxy, server, `SOCKS reply ${reply}`);
  const addressLeft = addressType === 1 ? 3 : addressType === 4 ? 15 : nameLength;
  await readBytes(socket, addressLeft + 2);
}

function loginOf(proxy: URL): string[] {
  return [querystring.unescape(proxy.username), querystring.unescape(proxy.password)];
}

async function readBytes(socket: Socket, count: number): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = socket.read(count);
    if (bytes?.length === count) return bytes;
    if (bytes || socket.destroyed || socket.readableEnded) throw socket.errored ?? new Error('the proxy hung up');
    await new Promise<void>((resolve) => {
      const wake = () => {
        socket.off('readable', wake).off('close', wake);
        resolve();
      };
      socket.on('readable', wake).on('close', wake);
    });
  }
}

function refusal(proxy: URL, server: URL, why: string): KeelsonError {
  return new KeelsonError('cluster-unreachable', `the proxy ${proxy.host} gave no way to ${server.host}: ${why}`, {
    hint: "check the proxy's address and login, or add the cluster to NO_PROXY",
  });
}
