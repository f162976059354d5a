const SECRET_WORD =
  /passw|passphrase|secret|token|credential|apikey|privatekey|(^|_)(pass|pw|key|auth|dsn|salt)(_|$)|._pwd$|pass$/i;
/** Such a variable tells about a secret without holding it. */
const ABOUT_A_SECRET = /_(name|file|path|dir|enabled|ttl)$/i;

/** Whether the name of an environment variable suggests that it holds a secret. */
export function isSecretVariable(name: string): boolean {
  return SECRET_WORD.test(name) && !ABOUT_A_SECRET.test(name);
}
