import { BlockList, isIP } from 'node:net';
import { KeelsonError } from '../core/errors.js';

const PROXY_PROTOCOLS = ['http:', 'https:', 'socks5:', 'socks5h:'];

/** A URL's host, without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port) || { 'https:': 443, 'http:': 80 }[url.protocol] || 1080;
}

/** The proxy that kubectl and Helm would use for this server. A kubeconfig's `proxy-url` wins over the environment. */
export function chooseProxy(
  server: URL,
  proxyUrl?: string,
  env: Record<string, string | undefined> = process.env,
): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "the kubeconfig's proxy-url");
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const address = env[variable] || env[variable.toLowerCase()];
  if (!address) return undefined;
  const exceptions = `localhost,127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ''}`.toLowerCase().split(',');
  return exceptions.some((entry) => covers(entry.trim(), server)) ? undefined : parseProxy(address, variable);
}

function parseProxy(address: string, source: string): URL {
  const text = address.includes('://') ? address : `http://${address}`;
  if (URL.canParse(text) && PROXY_PROTOCOLS.includes(new URL(text).protocol)) return new URL(text);
  // The address is not quoted, as it may hold a password.
  throw new KeelsonError('bad-proxy', `${source} is not the address of a proxy`, {
    hint: 'write it as http://host:port, https://host:port or socks5://host:port',
  });
}

/** Whether one entry of NO_PROXY covers the server. */
function covers(entry: string, server: URL): boolean {
  if (entry === '*') return true;
  const host = hostOf(server);
  const range = /^(.+)\/(\d+)$/.exec(entry);
  if (range) return inRange(host, range[1] ?? '', Number(range[2]));
  if (isIP(entry)) return inRange(host, entry);

  const [, name = '', port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  if (name === '' || (port !== undefined && Number(port) !== portOf(server))) return false;
  if (isIP(name)) return inRange(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inRange(host: string, network: string, prefix?: number): boolean {
  const version = isIP(network);
  const bits = version === 4 ? 32 : 128;
  if (version === 0 || isIP(host) !== version || (prefix ?? 0) > bits) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, prefix ?? bits, family);
  return list.check(host, family);
}
