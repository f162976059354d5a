import { STATUS_CODES } from 'node:http';
import { KeelsonError, messageOf, systemCodeOf } from '../core/errors.js';
import type { ProblemCode } from '../core/problem-codes.js';
import { formatMebibytes } from '../core/text/units.js';
import { displayUrl } from './address.js';

/** The largest download of any kind. The biggest public indexes have about 30 MB. */
export const MAX_DOWNLOAD_BYTES = 256 * 1024 * 1024;

const BROKEN_OFF = /^(?:UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH|ECONNRESET|EPIPE|Z_BUF_ERROR)$/;

export function isBrokenOff(error: unknown): boolean {
  return BROKEN_OFF.test(systemCodeOf(error) ?? '');
}

/** Explains a request that got no complete response. */
export function transportError(url: URL, cause: unknown): KeelsonError {
  if (cause instanceof KeelsonError) return cause;
  const code = systemCodeOf(cause) ?? '';
  const failure = (kind: ProblemCode, reason: string, hint: string) =>
    new KeelsonError(kind, `cannot download ${displayUrl(url)}: ${reason}`, { hint });

  if (code === 'ERR_BUFFER_TOO_LARGE') return tooLarge(url);
  if (isBrokenOff(cause)) return failure('download-truncated', 'the connection ended too early', 'try again');
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/.test(code)) {
    return failure('not-https', 'the server does not speak HTTPS', 'use http://, or set plainHttp for a registry');
  }
  if (/CERT|SIGNATURE|ISSUER|INVALID_CA|SSL|TLS/.test(code)) {
    const hint =
      "check the repository's caFile, certFile and keyFile; without a caFile, the system's authorities count";
    return failure('tls-failed', messageOf(cause).trim(), hint);
  }
  return failure('host-unreachable', messageOf(cause) || code, 'check the address, the network and HTTPS_PROXY');
}

/** Explains an answer other than 200. Its body is left out, since servers echo credentials. */
export function statusError(url: URL, status: number, loginHint: string, retryAfterMs?: number): KeelsonError {
  const message = `cannot download ${displayUrl(url)}: the server answered ${status} ${STATUS_CODES[status] ?? ''}`;
  if (status === 401 || status === 403) return new KeelsonError('access-denied', message, { hint: loginHint });
  const when = retryAfterMs ? `in ${Math.ceil(retryAfterMs / 1000)} seconds, as the server asks` : 'later';
  const hint = isTransient(status) ? `try again ${when}` : 'check the address';
  return new KeelsonError('download-failed', message.trim(), { hint });
}

export function isTransient(status: number): boolean {
  return status === 429 || status >= 500;
}

export function tooLarge(url: URL): KeelsonError {
  const message = `${displayUrl(url)} is larger than ${formatMebibytes(MAX_DOWNLOAD_BYTES)}`;
  return new KeelsonError('download-too-large', message, { hint: 'check the address' });
}

export function badRedirect(url: URL, fault: string): KeelsonError {
  return new KeelsonError('bad-redirect', `cannot download ${displayUrl(url)}: it redirects ${fault}`, {
    hint: 'check the address, or tell the owner of the server',
  });
}
