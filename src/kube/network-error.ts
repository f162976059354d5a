import { hasCode, KeelsonError, messageOf, systemCodeOf } from '../core/errors.js';
import { ProxyRefusal } from '../net/tunnel.js';
import type { ClusterAccess } from './access.js';
import { isOutage } from './api-error.js';
import { NotSentError } from './transport.js';

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was dropped',
  EPIPE: 'the connection was dropped',
  ENOTFOUND: 'the host name is unknown',
  EAI_AGAIN: 'the host name could not be looked up',
  EHOSTUNREACH: 'there is no route to the host',
  ENETUNREACH: 'there is no route to the host',
  ETIMEDOUT: 'it did not answer in time',
};

const TLS_HINTS: [code: RegExp, hint: string][] = [
  [/NO_PEM_CERTIFICATE/, 'correct certificate-authority or certificate-authority-data in the kubeconfig'],
  [/ALTNAME/, 'use a name that the certificate has, or set tls-server-name in the kubeconfig'],
  [/CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/, "check this machine's clock, or have the cluster's certificate renewed"],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH/, 'that port does not speak TLS; check the server address in the kubeconfig'],
  [/^ERR_(OSSL|SSL)_/, 'check the client certificate and key in the kubeconfig, or fetch new credentials'],
  [
    /CERT|SIGNATURE|ISSUER|INVALID_CA/,
    "the kubeconfig's certificate authority is not this server's; fetch new credentials",
  ],
];

/** Converts a network or TLS failure to a one-line error with a hint. */
export function networkError(error: unknown, access: ClusterAccess, proxy: URL | undefined): KeelsonError {
  const cause = error instanceof NotSentError ? error.cause : error;
  if (cause instanceof KeelsonError) return cause;
  if (cause instanceof ProxyRefusal) {
    const hint = "check the proxy's address and login, or add the cluster to NO_PROXY";
    return new KeelsonError('cluster-unreachable', cause.message, { hint });
  }
  const code = systemCodeOf(cause) ?? '';
  const where = `${access.context} at ${access.server}${proxy ? ` through the proxy ${proxy.host}` : ''}`;

  const tlsHint = TLS_HINTS.find(([pattern]) => pattern.test(code))?.[1];
  if (tlsHint) {
    const reason = cause instanceof Error && 'reason' in cause ? String(cause.reason) : messageOf(cause);
    return new KeelsonError('cluster-tls', `no secure connection to ${where}: ${reason}`, { hint: tlsHint, cause });
  }
  return new KeelsonError('cluster-unreachable', `cannot reach ${where}: ${CAUSES[code] ?? messageOf(cause)}`, {
    hint: 'check that the cluster is up and that your network or VPN reaches it, or choose another with --kube-context',
    cause,
  });
}

export function unauthorized({ context, server }: ClusterAccess): KeelsonError {
  return new KeelsonError('unauthorized', `${context} at ${server} does not accept your credentials`, {
    hint: 'log in again, or fetch a new kubeconfig for this cluster',
  });
}

export function isUnreachable(error: unknown): boolean {
  return hasCode(error, 'cluster-unreachable');
}

/** Whether a write may or may not have happened. Only reading the object again can tell. */
export function isOutcomeUnknown(error: unknown): boolean {
  return isUnreachable(error) || isOutage(error);
}
