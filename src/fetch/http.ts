import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import type { SecretSink } from '../core/model/secrets.js';
import { pause } from '../core/system/abort.js';
import { backoff, MAX_RETRY_AFTER_MS, retryAfter } from '../net/retry.js';
import { displayUrl, parseHttpUrl, percentDecoded } from './address.js';
import { Connections, type TlsSettings } from './connections.js';
import {
  badRedirect,
  isBrokenOff,
  isTransient,
  MAX_DOWNLOAD_BYTES,
  statusError,
  tooLarge,
  transportError,
} from './http-errors.js';
import type { FetcherOptions } from './types.js';

export interface HttpRequest {
  /**
   * Sent only to the host of the first URL, never to one that it redirects to. So are `form` and the client
   * certificate.
   */
  authorization?: string;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  form?: URLSearchParams;
  tls?: TlsSettings;
  /**
   * Ask for gzip. Do not use this for archives: some servers then report the archive's own gzip as the content
   * encoding.
   */
  compressed?: boolean;
  /** Report progress. */
  progress?: boolean;
}

export interface HttpResponse {
  /** Where the answer came from, after redirects. */
  url: URL;
  status: number;
  header(name: string): string | undefined;
  body: Buffer;
}

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MAX_RETRIES = 3;
/** For a server that says that it is busy. Helm tries a registry as often. */
const MAX_THROTTLED_RETRIES = 5;
const PROGRESS_INTERVAL_MS = 100;

export function basicAuthorization(username: string, password: string, secrets: SecretSink): string {
  const encoded = Buffer.from(`${username}:${password}`).toString('base64');
  secrets.add(password ? [password, encoded] : encoded);
  return `Basic ${encoded}`;
}

/** The body of a successful response. */
export function bodyOf({ url, status, header, body }: HttpResponse, loginHint: string): Buffer {
  if (status !== 200) throw statusError(url, status, loginHint, retryAfter(header));
  return body;
}

/** How long to wait before the request is sent again, or `undefined` if this response is final. */
function pauseAfter({ status, header }: HttpResponse, retried: number): number | undefined {
  if (!isTransient(status)) return undefined;
  const asked = retryAfter(header);
  const retries = status === 429 || asked !== undefined ? MAX_THROTTLED_RETRIES : MAX_RETRIES;
  if (retried >= retries || (asked ?? 0) > MAX_RETRY_AFTER_MS) return undefined;
  return Math.max(asked ?? 0, backoff(retried));
}

export class Http {
  private readonly options: FetcherOptions;
  private readonly connections: Connections;

  constructor(options: FetcherOptions) {
    this.options = options;
    this.connections = new Connections(options);
  }

  /** Follows redirects and retries temporary failures. It throws only if no complete response arrives. */
  async send(first: URL, given: HttpRequest = {}): Promise<HttpResponse> {
    let request = { ...given, authorization: given.authorization ?? this.authorizationIn(first) };
    let url = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await this.withRetries(url, request, first);
      const location = REDIRECTS.has(response.status) ? response.header('location') : undefined;
      if (location === undefined) return response;
      const next = parseHttpUrl(location, url);
      if (url.protocol === 'https:' && next.protocol === 'http:') throw badRedirect(first, 'from HTTPS to plain HTTP');
      // `host` leaves out a default port, so a redirect from HTTP to HTTPS on the same host keeps the credentials.
      if (next.host !== url.host) {
        const tls = { ...request.tls, certFile: undefined, keyFile: undefined };
        request = { ...request, authorization: undefined, form: undefined, tls };
      }
      url = next;
    }
    throw badRedirect(first, `more than ${MAX_REDIRECTS} times`);
  }

  private authorizationIn({ username, password }: URL): string | undefined {
    if (!username && !password) return undefined;
    return basicAuthorization(percentDecoded(username), percentDecoded(password), this.options.secrets);
  }

  private async withRetries(url: URL, request: HttpRequest, shownAs: URL): Promise<HttpResponse> {
    const { signal } = this.options;
    for (let retried = 0; ; retried++) {
      let wait: number | undefined;
      try {
        const response = await this.exchange(url, request, shownAs);
        wait = pauseAfter(response, retried);
        if (wait === undefined) return response;
      } catch (error) {
        signal?.throwIfAborted();
        if (retried >= MAX_RETRIES || !isBrokenOff(error)) throw transportError(url, error);
      }
      await pause(wait ?? backoff(retried), signal);
    }
  }

  private async exchange(url: URL, request: HttpRequest, shownAs: URL): Promise<HttpResponse> {
    const { authorization, form, compressed, tls = {} } = request;
    const response = await this.connections.request(url, tls, {
      method: form ? 'POST' : 'GET',
      body: form?.toString(),
      headers: {
        'user-agent': 'keelson',
        ...request.headers,
        ...(authorization && { authorization }),
        ...(compressed && { 'accept-encoding': 'gzip' }),
        ...(form && { 'content-type': 'application/x-www-form-urlencoded' }),
      },
      signal: this.options.signal,
    });
    const { statusCode: status, headers } = response;
    const header = (name: string) => [headers[name] ?? []].flat().join(', ') || undefined;
    let body = await this.receive(response, shownAs, request.progress === true && status === 200);
    if (compressed && status === 200 && header('content-encoding') === 'gzip') {
      body = await promisify(gunzip)(body, { maxOutputLength: MAX_DOWNLOAD_BYTES, chunkSize: 1024 * 1024 });
    }
    return { url, status, header, body };
  }

  private async receive({ body, headers }: Dispatcher.ResponseData, url: URL, showProgress: boolean): Promise<Buffer> {
    const total = Number(headers['content-length']) || undefined;
    const chunks: Buffer[] = [];
    let received = 0;
    let reportedAt = 0;
    const report = (done: boolean) => {
      reportedAt = Date.now();
      if (showProgress) this.options.onEvent?.({ type: 'download', url: displayUrl(url), received, total, done });
    };
    try {
      for await (const chunk of body) {
        chunks.push(chunk);
        received += chunk.length;
        if (Math.max(received, total ?? 0) > MAX_DOWNLOAD_BYTES) throw tooLarge(url);
        if (Date.now() - reportedAt >= PROGRESS_INTERVAL_MS) report(false);
      }
    } finally {
      report(true);
    }
    return Buffer.concat(chunks);
  }
}
