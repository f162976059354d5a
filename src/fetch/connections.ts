import { rootCertificates } from 'node:tls';
import type { Dispatcher } from 'undici';
import { Memo } from '../core/memo.js';
import type { SecretSink } from '../core/model/secrets.js';
import { readBytes } from '../core/system/text-file.js';
import { chooseProxy } from '../net/proxy.js';
import { reportCredentials } from './address.js';
import type { Repository } from './types.js';

export type TlsSettings = Pick<Repository, 'caFile' | 'certFile' | 'keyFile' | 'skipTLSVerify'>;

/** How long a server may stay silent. */
const SILENCE_TIMEOUT_MS = 120_000;
const CONNECTIONS_PER_HOST = 8;

/** Pools of connections, one for each proxy and way of setting up TLS. Idle ones do not keep the process alive. */
export class Connections {
  private readonly pools = new Memo<Promise<Dispatcher>>();
  private readonly secrets: SecretSink;

  constructor(secrets: SecretSink) {
    this.secrets = secrets;
  }

  to(url: URL, { caFile, certFile, keyFile, skipTLSVerify }: TlsSettings): Promise<Dispatcher> {
    const proxy = chooseProxy(url);
    return this.pools.get(JSON.stringify([proxy, caFile, certFile, keyFile, skipTLSVerify]), async () => {
      const { Agent, ProxyAgent } = await import('./agents.js');
      const tls = {
        // The public CAs stay trusted, because a private registry often redirects to public storage.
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
      if (!proxy) return new Agent(settings);
      reportCredentials(proxy.href, this.secrets);
      // undici knows SOCKS by one name, and always lets the proxy resolve the host.
      const uri = proxy.href.replace(/^socks5h:/, 'socks5:');
      return new ProxyAgent({ ...settings, uri, requestTls: tls, proxyTunnel: false });
    });
  }
}
