// kubectl's `oidc` auth provider: an ID token in the kubeconfig, which a refresh token renews.
import pLimit from 'p-limit';
import { numberAt, parseJson } from '../core/data/json.js';
import type { ClusterAccess, OidcProvider, OidcTokens } from './access.js';
import type { IssuedCredentials, PluginOptions } from './exec-plugin.js';
import { loginFailure, refreshTokens } from './oidc-issuer.js';
import { savedTokens, saveTokens } from './oidc-storage.js';

/** A token is renewed this long before it expires, as in kubectl. */
const MARGIN_MS = 10_000;

/** Contexts often share a user, and many issuers accept each refresh token only once. */
const oneAtATime = pLimit(1);
/** The newest tokens of each kubeconfig entry. They matter where the file cannot be written. */
const refreshed = new WeakMap<OidcProvider['entry'], OidcTokens>();

export function logInWithOidc(
  provider: OidcProvider,
  { context }: ClusterAccess,
  options: PluginOptions,
): Promise<IssuedCredentials> {
  return oneAtATime(async () => {
    const known = newestTokens(provider);
    const tokens = isUsable(known) ? known : await renew(known, provider, context, options);
    // A clock that is wrong must not cause a refresh for every request.
    return { token: tokens.idToken, expires: Math.max(expiryOf(tokens) - MARGIN_MS, Date.now() + MARGIN_MS) };
  });
}

async function renew(known: OidcTokens, provider: OidcProvider, context: string, options: PluginOptions) {
  const { refreshToken } = known;
  if (!refreshToken) throw loginFailure(context, 'its id-token has expired, and there is no refresh-token');
  let tokens: OidcTokens;
  try {
    tokens = await refreshTokens(provider, { refreshToken, context, signal: options.signal });
  } catch (error) {
    // Another process may have used the refresh token just before.
    const newest = newestTokens(provider);
    if (isUsable(newest)) return newest;
    throw error;
  }
  refreshed.set(provider.entry, tokens);
  const fault = await saveTokens(provider, tokens);
  if (fault) options.onPluginOutput?.(`the new tokens were not saved in ${provider.entry.file}: ${fault}\n`);
  return tokens;
}

/** kubectl or another run may have refreshed the tokens since the kubeconfig was read. */
function newestTokens(provider: OidcProvider): OidcTokens {
  const saved = savedTokens(provider) ?? provider.tokens;
  const own = refreshed.get(provider.entry);
  return own && expiryOf(own) >= expiryOf(saved) ? own : saved;
}

function isUsable(tokens: OidcTokens): boolean {
  return Date.now() + MARGIN_MS < expiryOf(tokens);
}

/** In epoch milliseconds. A token that names no expiry is left for the server to judge. */
function expiryOf({ idToken }: OidcTokens): number {
  if (!idToken) return 0;
  const payload = parseJson(Buffer.from(idToken.split('.')[1] ?? '', 'base64url'));
  return (numberAt(payload, 'exp') ?? Number.POSITIVE_INFINITY) * 1000;
}
