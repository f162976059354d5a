import { gunzipSync, gzipSync } from 'node:zlib';
import { parseExactJson, stringifyExactJson } from '../core/data/exact-json.js';
import { isJsonObject, type JsonObject } from '../core/data/json.js';

export const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;

/** Most records fit into one chunk of this size. With the default of 16 KiB, each chunk costs a call and a copy. */
const chunkSize = 256 * 1024;

export function pack(document: JsonObject, level = 4): Buffer {
  return gzipSync(stringifyExactJson(document), { level });
}

/**
 * Reads JSON that may be gzipped. Returns `undefined` for anything else, because the parser's error could quote a
 * secret.
 */
export function unpack(bytes: Buffer): JsonObject | undefined {
  try {
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    const plain = isGzip ? gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES, chunkSize }) : bytes;
    const document = parseExactJson(plain.toString());
    return isJsonObject(document) ? document : undefined;
  } catch {
    return undefined;
  }
}
