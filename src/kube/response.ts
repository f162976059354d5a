import { gunzipSync } from 'node:zlib';
import type { Json } from '../core/data/json.js';
import { KeelsonError, systemCodeOf } from '../core/errors.js';
import { firstLineOf } from '../core/text/truncate.js';
import { formatMebibytes } from '../core/text/units.js';
import { MAX_RETRY_AFTER_MS, retryAfter } from '../net/retry.js';
import type { HttpResponse } from './transport.js';

export const MAX_RESPONSE_BYTES = 500 * 1024 * 1024;

export async function readText(response: HttpResponse): Promise<string> {
  const bytes = await readBytes(response);
  if (response.headers['content-encoding'] !== 'gzip') return bytes.toString();
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_RESPONSE_BYTES }).toString();
  } catch (error) {
    throw systemCodeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : error;
  }
}

function tooLarge(): KeelsonError {
  const message = `the cluster sent more than ${formatMebibytes(MAX_RESPONSE_BYTES)} in one answer`;
  return new KeelsonError('response-too-large', message, {
    hint: "check that the kubeconfig's server is the API server, and look for a kind with very many or very large objects",
  });
}

/** It uses events, since setting up an async iterator costs more than reading a typical response. */
function readBytes({ body }: HttpResponse): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const cutShort = () => body.readableEnded || reject(body.errored ?? new Error('the answer was cut short'));
    if (body.destroyed) cutShort();
    body.on('error', reject).on('close', cutShort);
    body.on('end', () => resolve(Buffer.concat(chunks)));
    body.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_RESPONSE_BYTES) body.destroy(tooLarge());
    });
  });
}

export function isJson({ headers }: HttpResponse): boolean {
  return headers['content-type']?.includes('json') ?? false;
}

/** A Status, or the first line of whatever a proxy sent instead. */
export function errorBody(text: string, response: HttpResponse): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return response.headers['content-type']?.includes('html') ? undefined : firstLineOf(text.trim()).slice(0, 300);
  }
}

export function requestedPause({ headers }: HttpResponse): number | undefined {
  const wait = retryAfter((name) => headers[name]);
  return wait && Math.min(wait, MAX_RETRY_AFTER_MS);
}
