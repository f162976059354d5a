import { wrongType } from '../arguments.js';
import type { ByteString } from '../bytes.js';
import { CallError } from '../errors.js';
import { type FunctionTable, fn } from '../functions.js';
import { checkItems } from '../limits.js';
import { percentEncode } from '../url-escape.js';
import type { GoMap } from '../values.js';
import { parseAddress } from './ip-address.js';

// Go's `net/url`, which keeps much that the WHATWG `URL` would normalise or refuse.

/** The punctuation that each part may hold unescaped. */
const IN_HOST = `!$&'()*+,;=:[]<>"`;
const IN_USER = '$&+,;=';
const IN_PATH = '$&+,/:;=@';
const IN_FRAGMENT = '$&+,/:;=?@!()*';

/** The URL stays out of the message, since it may hold a password. */
function refuse(reason: string): never {
  throw new CallError(`unable to parse url: ${reason}`);
}

function cut(text: ByteString, separator: string): [ByteString, ByteString | undefined] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

function percentDecode(text: ByteString): ByteString {
  return text.replace(/%([\da-f]{2})?/gi, (_all, digits?: string) =>
    digits ? String.fromCharCode(Number.parseInt(digits, 16)) : refuse('invalid URL escape'),
  );
}

function normalizeUser(userinfo: ByteString): ByteString {
  if (/[^\w\-.:~!$&'()*+,;=%@]/.test(userinfo)) refuse('invalid userinfo');
  return cut(userinfo, ':')
    .filter((part) => part !== undefined)
    .map((part) => percentEncode(percentDecode(part), IN_USER))
    .join(':');
}

function parseHost(text: ByteString, scheme: string): ByteString {
  if (/[^\w.~\-!$&'()*+,;=:[\]<>"%\x80-\xff]|%(?!25)[0-7]/.test(text)) refuse('invalid character in host name');
  if (text.includes('[')) {
    const address = /^\[([^%]*:[^%]*)(?:%25.+)?\](?::\d*)?$/.exec(text)?.[1];
    if (!address || !parseAddress(address)) refuse('invalid IP-literal');
  } else if (text.includes(':')) {
    // Database URLs list several hosts, each with its port.
    const colon = scheme === 'http' || scheme === 'https' ? text.indexOf(':') : text.lastIndexOf(':');
    if (!/^:\d*$/.test(text.slice(colon))) refuse('invalid port after host');
  }
  return percentDecode(text);
}

function parseUrl(url: ByteString): GoMap {
  checkItems(url.length);
  const [address, fragment = ''] = cut(url, '#');
  if (/[^ -~\x80-\xff]/.test(address)) refuse('invalid control character in URL');
  const prefix = /^[a-z][a-z\d+.-]*:/i.exec(address)?.[0] ?? '';
  const scheme = prefix.slice(0, -1).toLowerCase();
  const [rest, query = ''] = cut(address.slice(prefix.length), '?');
  const parts = { scheme, query, fragment: percentDecode(fragment), userinfo: '', host: '', path: '', opaque: '' };
  if (scheme !== '' && !rest.startsWith('/')) {
    parts.opaque = rest;
  } else if (rest.startsWith('//') && (scheme !== '' || !rest.startsWith('///'))) {
    const [authority] = cut(rest.slice(2), '/');
    const at = authority.lastIndexOf('@');
    parts.host = parseHost(authority.slice(at + 1), scheme);
    parts.userinfo = at < 0 ? '' : normalizeUser(authority.slice(0, at));
    parts.path = percentDecode(rest.slice(2 + authority.length));
  } else {
    if (/^[^/]*:/.test(rest)) refuse('first path segment in URL cannot contain colon');
    parts.path = percentDecode(rest);
  }
  const hostname = parts.host.replace(/:\d*$/, '').replace(/^\[(.*)\]$/s, '$1');
  return new Map(Object.entries({ ...parts, hostname }));
}

function joinUrl(parts: GoMap): ByteString {
  const names = ['scheme', 'userinfo', 'host', 'path', 'opaque', 'query', 'fragment'];
  const [scheme, userinfo, host, path, opaque, query, fragment] = names.map((name) => {
    const part = parts.get(name);
    if (part !== undefined && typeof part !== 'string') throw wrongType('string', part);
    return part;
  });
  const user = userinfo ? `${normalizeUser(userinfo)}@` : '';
  const escapedPath = path === '*' ? path : percentEncode(path ?? '', IN_PATH);
  let url = scheme ? `${scheme}:` : '';
  if (opaque) {
    url += opaque;
  } else {
    if (host || user || (scheme && path)) url += `//${user}${percentEncode(host ?? '', IN_HOST)}`;
    if (host && path && !path.startsWith('/')) url += '/';
    url += url === '' && /^[^/]*:/.test(escapedPath) ? `./${escapedPath}` : escapedPath;
  }
  return url + (query ? `?${query}` : '') + (fragment ? `#${percentEncode(fragment, IN_FRAGMENT)}` : '');
}

export const urlFunctions: FunctionTable = {
  urlParse: fn(['string'], parseUrl),
  urlJoin: fn(['map'], joinUrl),
};
