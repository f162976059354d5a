import { badAddress, displayUrl, parseHttpUrl, percentDecoded } from './address.js';

/** How to hand git a repository's address. */
export interface GitLogin {
  /** Without credentials. */
  url: string;
  /** Git's own options, to stand before the command. */
  options: string[];
  env: Record<string, string>;
}

const HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$KEELSON_GIT_USER" "$KEELSON_GIT_PASSWORD"; }; f`;

/**
 * Any user of the machine can read a program's arguments, so the credentials in an address reach git through its
 * environment, by a helper that answers for that one host.
 */
export function gitLogin(address: string): GitLogin {
  const [, scheme = '', user = '', password] = /^(\w+):\/\/([^/:]*)(?::([^/]*))?@/.exec(address) ?? [];
  const url = displayUrl(address);
  if (!scheme.startsWith('http')) {
    if (password === undefined) return { url: address, options: [], env: {} };
    throw badAddress(url, `git takes no password in an ${scheme}:// address`, 'remove it, and log in with a key');
  }
  const env = { KEELSON_GIT_USER: percentDecoded(user), KEELSON_GIT_PASSWORD: percentDecoded(password ?? '') };
  if (Object.values(env).some((text) => /\p{Cc}/u.test(text))) {
    throw badAddress(url, 'its credentials hold a control character', 'remove it; a line break is often pasted along');
  }
  // The empty value disables the user's credential helpers, which would answer first and would store the password.
  const settings = ['credential.helper=', `credential.${parseHttpUrl(url).origin}.helper=${HELPER}`];
  return { url, options: settings.flatMap((setting) => ['-c', setting]), env };
}
