// Decides whether a name suggests a secret. It is used for environment variables, for keys in values and objects, and
// for settings in files.
import { sharedMemo } from '../memo.js';

/**
 * - `certain`: its value is a secret, as with `password` or `clientSecret`.
 * - `possible`: it may hold a secret or name one, as with `tlsSecret`, `passwordKey` or `key`.
 * - `about`: it describes something, as with `secretName`, `existingSecret`, `tokenTTL` or `host`.
 * - `none`: it says nothing either way.
 */
export type Secrecy = 'certain' | 'possible' | 'about' | 'none';

const anyOf = (words: string) => `(?:${words.trim().split(/\s+/).join('|')})`;

// The patterns read a name as lower-case words with a space between them.
const PASSWORD = /passw|passphrase|(?:api|access|auth) ?token|(?:api|private) ?key/;
const SECRET_WORD = anyOf(String.raw`
  (?<!by|com|sur)pass pwd (?:\b|bind|root|admin)pw token secret credential \bcred \bsalt \bdsn
  (?:\b|access|account|secret|master|license|signing|encryption)key`);
const ENDS_IN_SECRET = RegExp(`${SECRET_WORD}s?$|erlang cookie$|master ?auth$|(?:git ?hub|git ?lab|git) pat$`);
const MENTIONS_SECRET = /secret|token|credential|webhook url|\b(?:pass|pw|keys?|auth|authorization|dsn|salt|pin)\b/;
/** Endings that do not change what a name holds, as in `password2`, `secretKeyBase` and `tokenB64`. */
const FORM = RegExp(
  `(?: ${anyOf('\\d+ values? data string text plain raw b base encoded hash contents? env vars')})+$`,
);
const DESCRIPTION = anyOf(`
  (?:file|user|host|key)?names? namespaces? (?:pass|key)?file paths? dir directory location refs? enabled? create ttl
  type kind mode method algorithm alg format encoding policy strategy class length size count limit
  timeout interval period duration lifetime expiry expiration seconds version prefix suffix field selector labels?
  annotations? mounts? volumes? items image resources port region audiences? scopes? description optional pub`);
/**
 * Words for what a secret belongs to, as in `passwords.database`, or for a field next to one, as in `credentials.user`.
 */
const SUBJECT = RegExp(`\\b${anyOf('user email database host endpoint header job issuer provider encryption')}$`);
const PUBLIC_KEY = anyOf(
  'topology label annotation tag map configmap public pub authorized partition sort cache category',
);
const IS_ABOUT = RegExp(
  `\\b${DESCRIPTION}$|\\b${PUBLIC_KEY} keys?$|^(?:num|max|min) |\\bexisting\\b.*secret|secret.*\\bexisting\\b|pull ?secrets?$`,
);
/** Words that come before `Secret` in the name of a reference to a Secret, as in `tlsSecret`. */
const SECRET_CONTENT = anyOf(`
  tls ssl ca certs? certificates? bundle chain jks keystore truststore env vars from configs? configuration scripts file
  ini json passwords? credentials? token key auths? users? username account external sealed extra db datasource id`);
/** Words that come before `Key` in the name of a reference to a key of a Secret, as in `passwordKey`. */
const KEY_CONTENT = anyOf(
  'passwords? token user username login key id keystore truststore region host port url database',
);
const MAY_NAME_ONE = RegExp(`\\b${SECRET_CONTENT} secrets?(?: key)?$|\\b${KEY_CONTENT} key$|^key$|\\bkeys$|^secrets$`);

// The same keys occur very often. A key can be a slice of a text with secrets, so `close` must clear this memo.
const known = sharedMemo<Secrecy>(1024 * 1024);

/** What a name says of its value, whether it is written in camelCase, kebab-case, SNAKE_CASE or with dots. */
export function secrecyOf(name: string): Secrecy {
  return known.get(name, () => judge(wordsOf(name).replace(FORM, '')));
}

/** `dbAPIKey2` as `db api key 2`. */
export function wordsOf(name: string): string {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).join(' ').toLowerCase();
}

function judge(words: string): Secrecy {
  if (IS_ABOUT.test(words)) return 'about';
  if (SUBJECT.test(words)) return judgeSubject(words);
  if (MAY_NAME_ONE.test(words) && !/(?:api|private|access|secret) keys$/.test(words)) return 'possible';
  if (PASSWORD.test(words) || ENDS_IN_SECRET.test(words))
    return /\b(?:url|uri|id)$/.test(words) ? 'possible' : 'certain';
  return MENTIONS_SECRET.test(words) ? 'possible' : 'none';
}

/** `passwordUser` is a user's password, while `authHeader` and `tokenIssuer` are secret in some charts only. */
function judgeSubject(words: string): Secrecy {
  if (/passw\w* (?:for )?(?:user|email|database)$/.test(words)) return 'certain';
  return PASSWORD.test(words) || MENTIONS_SECRET.test(words) ? 'possible' : 'about';
}

/** Whether a name is only that of something that may have a secret, such as `database` or `adminUser`. */
export function namesSubject(name: string): boolean {
  return SUBJECT.test(wordsOf(name));
}

/** Whether a name holds a secret, or may. */
export function isSecretLikeName(name: string): boolean {
  const secrecy = secrecyOf(name);
  return secrecy === 'certain' || secrecy === 'possible';
}

/** Whether the name of an environment variable suggests that it holds a secret. */
export function isSecretVariable(name: string): boolean {
  // The shell sets these two to folders.
  return name !== 'PWD' && name !== 'OLDPWD' && isSecretLikeName(name);
}
