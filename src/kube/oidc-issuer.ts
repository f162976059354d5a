// Asks an OpenID Connect issuer for new tokens.
import { type Json, parseJson, stringAt } from '../core/data/json.js';
import { KeelsonError, messageOf } from '../core/errors.js';
import { readBytes } from '../core/system/text-file.js';
import { chooseProxy } from '../net/proxy.js';
import type { OidcProvider, OidcTokens } from './access.js';
import { readText } from './response.js';
import { Transport } from './transport.js';

const MAX_REDIRECTS = 10;

interface Refresh {
  refreshToken: string;
  context: string;
  signal?: AbortSignal;
}

interface IssuerRequest {
  form?: Record<string, string>;
  authorization?: string;
}

export async function refreshTokens(provider: OidcProvider, refresh: Refresh): Promise<OidcTokens> {
  const { issuer, clientId, clientSecret = '' } = provider;
  const { refreshToken, context, signal } = refresh;
  if (!issuer || !clientId) throw loginFailure(context, 'its auth-provider lacks idp-issuer-url or client-id');
  try {
    const client = new IssuerClient(provider, issuer, signal);
    const endpoint = await client.findTokenEndpoint();
    const form = { grant_type: 'refresh_token', refresh_token: refreshToken };
    const login = Buffer.from(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`).toString('base64');
    // Issuers differ in where they want the client's name. kubectl also tries the header first, and then the form.
    let answer = await client.send(endpoint, { form, authorization: `Basic ${login}` });
    if (answer.status !== 200) {
      const named = { ...form, client_id: clientId, ...(clientSecret && { client_secret: clientSecret }) };
      answer = await client.send(endpoint, { form: named });
    }
    // The error's description is left out, since some issuers quote the token in it.
    if (answer.status !== 200) throw new Error(`it answered ${answer.status} ${stringAt(answer.body, 'error') ?? ''}`);
    const idToken = stringAt(answer.body, 'id_token');
    if (!idToken) throw new Error('its answer has no id_token, which needs the scope "openid"');
    return { idToken, refreshToken: stringAt(answer.body, 'refresh_token') || refreshToken };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof KeelsonError) throw error;
    throw loginFailure(context, `${issuer} did not refresh the id-token: ${messageOf(error).trim()}`);
  }
}

export function loginFailure(context: string, fault: string): KeelsonError {
  return new KeelsonError('login-failed', `cannot log in to ${context}: ${fault}`, {
    hint: "log in again, and check the user's auth-provider in the kubeconfig",
  });
}

class IssuerClient {
  readonly #ca?: Buffer;
  readonly #issuer: string;
  readonly #signal?: AbortSignal;

  constructor({ caData, caFile }: OidcProvider, issuer: string, signal: AbortSignal | undefined) {
    this.#ca = caData ?? (caFile === undefined ? undefined : readBytes(caFile, 'idp-certificate-authority'));
    this.#issuer = issuer;
    this.#signal = signal;
  }

  async findTokenEndpoint(): Promise<URL> {
    let url = new URL(`${this.#issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const { status, location, body } = await this.send(url);
      const next = status === 200 ? stringAt(body, 'token_endpoint') : location;
      if (!next) throw new Error(`it answered ${status} and named no token endpoint`);
      const wasSecure = url.protocol === 'https:';
      url = new URL(next, url);
      if (wasSecure && url.protocol !== 'https:') throw new Error(`it points to ${url.origin}, which has no TLS`);
      if (status === 200) return url;
    }
    throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  }

  async send(
    url: URL,
    { form, authorization }: IssuerRequest = {},
  ): Promise<{ status: number; location?: string; body?: Json }> {
    const transport = new Transport({ server: url, proxy: chooseProxy(url), tls: { ca: this.#ca } });
    const body = form && Buffer.from(new URLSearchParams(form).toString());
    const headers = {
      'user-agent': 'keelson',
      accept: 'application/json',
      ...(authorization && { authorization }),
      ...(body && { 'content-type': 'application/x-www-form-urlencoded', 'content-length': body.length }),
    };
    try {
      const path = url.pathname + url.search;
      const response = await transport.send({
        method: body ? 'POST' : 'GET',
        path,
        headers,
        body,
        signal: this.#signal,
      });
      return {
        status: response.status,
        location: response.headers.location,
        body: parseJson(await readText(response)),
      };
    } finally {
      transport.close();
    }
  }
}
