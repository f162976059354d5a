import { getOwn } from '../../core/json.js';
import type { SecretSink } from '../../core/secrets.js';

const SECRET_WORD =
  /passw|passphrase|secret|token|credential|apikey|privatekey|(^|_)(pass|pw|key|auth|dsn|salt)(_|$)|._pwd$|pass$/i;
/** Such a variable tells about a secret without holding it. */
const ABOUT_A_SECRET = /_(name|file|path|dir|enabled|ttl)$/i;

/** Reads an environment variable, and reports its value as a secret if its name suggests one. */
export function readVariable(name: string, secrets: SecretSink): string | undefined {
  const value = getOwn(process.env, name);
  if (value && SECRET_WORD.test(name) && !ABOUT_A_SECRET.test(name)) secrets.add(value);
  return value;
}
