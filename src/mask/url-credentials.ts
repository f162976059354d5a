import { decodedRuns } from './encodings.js';
import type { Span } from './spans.js';

const USER_INFO = /:\/\/([^\s/?#"<>:]*)(?::([^\s/"<>]*))?@/dg;
/** The address of a database as Go's MySQL driver takes it. */
const GO_DSN = /(?<![\w.-])[\w.-]{1,80}:([^\s"]{1,200}?)@(?:tcp|unix)\(/dg;
/**
 * A password with a slash, as in base64, makes an invalid URL but is still found. A slash after a port starts the path.
 */
const SLASH_IN_PASSWORD = /:\/\/[\w.-]{1,80}:(?!\d+\/)([\w+=-]{0,200}\/[\w+=/-]{0,200})@/dg;
const QUERY_CREDENTIAL = /[?&][\w-]{0,20}(?:token|password|secret|signature|sig|api[_-]?key)=([^\s&#"'<>]+)/dgi;

/** A user name this long is a token, as in `https://TOKEN@host`. */
const MIN_TOKEN_LENGTH = 20;

/** A placeholder for a credential, such as `$(PASSWORD)`, `${PASSWORD}` or `{{password}}`. It is not secret. */
const PLACEHOLDER = /^(?:\$\(\w+\)|\$\{\w+\}|\$[A-Z_]+|\{\{.*|%s)$/;

/** The three forms that `://` can have in base64, depending on its offset. */
const ENCODED_SCHEME_END = /Oi8v|ovL|6Ly/;

/** The runs of base64 that hold a URL with credentials. */
export function findEncodedUrlCredentials(text: string): Span[] {
  if (!ENCODED_SCHEME_END.test(text)) return [];
  return decodedRuns(text).flatMap(({ decoded, ...run }) => (findUrlCredentials(decoded).length > 0 ? run : []));
}

/** Passwords and tokens in URLs, which are secret wherever they came from. */
export function findUrlCredentials(text: string): Span[] {
  if (!/:\/\/|@(?:tcp|unix)\(/.test(text)) return [];
  const places = [
    ...[...text.matchAll(USER_INFO)].flatMap(({ 1: user = '', indices }) =>
      user.length >= MIN_TOKEN_LENGTH ? [indices?.[1], indices?.[2]] : [indices?.[2]],
    ),
    ...[
      ...text.matchAll(QUERY_CREDENTIAL),
      ...(text.includes('://') ? text.matchAll(SLASH_IN_PASSWORD) : text.matchAll(GO_DSN)),
    ].map(({ indices }) => indices?.[1]),
  ];
  return places
    .map(([start, end] = [0, 0]) => ({ start, end }))
    .filter(({ start, end }) => end > start && !PLACEHOLDER.test(text.slice(start, end)));
}
