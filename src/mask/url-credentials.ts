import { decodedRuns } from './encodings.js';
import type { Span } from './spans.js';

const USER_INFO = /:\/\/([^\s/?#"<>:]*)(?::([^\s/"<>]*))?@/dg;
const QUERY_CREDENTIAL = /[?&][\w-]{0,20}(?:token|password|secret|signature|sig|api[_-]?key)=([^\s&#"'<>]+)/dgi;

/** A user name this long is a token, as in `https://TOKEN@host`. */
const MIN_TOKEN_LENGTH = 20;

/** As in `$(PASSWORD)`, `${PASSWORD}` or `{{password}}`: the place of a credential, not one itself. */
const PLACEHOLDER = /^(?:\$\(\w+\)|\$\{\w+\}|\$[A-Z_]+|\{\{.*|%s)$/;

/** What `://` becomes in base64, at each of the three places it can start at. */
const ENCODED_SCHEME_END = /Oi8v|ovL|6Ly/;

/** The runs of base64 that hold a URL with credentials. */
export function findEncodedUrlCredentials(text: string): Span[] {
  if (!ENCODED_SCHEME_END.test(text)) return [];
  return decodedRuns(text).flatMap(({ decoded, ...run }) => (findUrlCredentials(decoded).length > 0 ? run : []));
}

/** Passwords and tokens in URLs, which are secret wherever they came from. */
export function findUrlCredentials(text: string): Span[] {
  if (!text.includes('://')) return [];
  const places = [
    ...[...text.matchAll(USER_INFO)].flatMap(({ 1: user = '', indices }) =>
      user.length >= MIN_TOKEN_LENGTH ? [indices?.[1], indices?.[2]] : [indices?.[2]],
    ),
    ...[...text.matchAll(QUERY_CREDENTIAL)].map(({ indices }) => indices?.[1]),
  ];
  return places
    .map(([start, end] = [0, 0]) => ({ start, end }))
    .filter(({ start, end }) => end > start && !PLACEHOLDER.test(text.slice(start, end)));
}
