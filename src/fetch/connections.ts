import { rootCertificates } from 'node:tls';
import type { Dispatcher } from 'undici';
import { KeelsonError } from '../core/errors.js';
import type { SecretSink } from '../core/secrets.js';
import { readBytes } from '../core/text-file.js';
import { reportCredentials } from './address.js';
import { Once } from './once.js';
import type { Repository } from './types.js';

export type TlsSettings = Pick<Repository, 'caFile' | 'certFile' | 'keyFile' | 'skipTLSVerify'>;

/** How long a server may stay silent. */
const SILENCE_TIMEOUT_MS = 120_000;
const CONNECTIONS_PER_HOST = 8;
const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'];

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Pools of connections, one for each way of setting up TLS. Idle ones do not keep the process alive. */
export class Connections {
  private readonly pools = new Once<Dispatcher>();
  private readonly secrets: SecretSink;

  constructor(secrets: SecretSink) {
    this.secrets = secrets;
  }

  to(url: URL, { caFile, certFile, keyFile, skipTLSVerify }: TlsSettings): Promise<Dispatcher> {
    // As in Helm, loopback never goes through a proxy.
    const direct = isLoopback(url);
    return this.pools.get(JSON.stringify([direct, caFile, certFile, keyFile, skipTLSVerify]), async () => {
      const { Agent, EnvHttpProxyAgent } = await import('./agents.js');
      const tls = {
        // The public authorities stay, since a private registry often redirects to public storage.
        ...(caFile && { ca: [...rootCertificates, readBytes(caFile, 'CA file')] }),
        ...(certFile && { cert: readBytes(certFile, 'client certificate') }),
        ...(keyFile && { key: readBytes(keyFile, 'client key') }),
        ...(skipTLSVerify && { rejectUnauthorized: false }),
      };
      const settings = {
        connect: tls,
        connections: CONNECTIONS_PER_HOST,
        headersTimeout: SILENCE_TIMEOUT_MS,
        bodyTimeout: SILENCE_TIMEOUT_MS,
      };
      if (direct) return new Agent(settings);
      const [httpsProxy, httpProxy] = [this.proxy(PROXY_VARIABLES.slice(0, 2)), this.proxy(PROXY_VARIABLES.slice(2))];
      return new EnvHttpProxyAgent({ ...settings, httpsProxy, httpProxy, requestTls: tls, proxyTunnel: false });
    });
  }

  private proxy(variables: string[]): string {
    const variable = variables.find((name) => process.env[name]);
    if (variable === undefined) return '';
    // Go and curl take a bare `host:port`.
    const address = (process.env[variable] ?? '').replace(/^(?!\w+:\/\/)/, 'http://');
    reportCredentials(address, this.secrets);
    if (URL.canParse(address)) return address;
    throw new KeelsonError('bad-proxy', `${variable} is no valid URL`, { hint: 'write it as http://host:port' });
  }
}
