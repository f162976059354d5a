import { type ByteString, fromBuffer, toBuffer } from '../bytes.js';
import { CallError } from '../errors.js';
import { type FunctionTable, fn } from '../functions.js';
import { decodeJson } from '../json-decode.js';
import { encodeJson } from '../json-encode.js';
import { Output } from '../output.js';
import type { Value } from '../values.js';
import { orElse, withMust } from './must.js';

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

/** Strict, where Node would skip what it does not understand. The offset in the message is Go's. */
export function decodeBase64(text: ByteString): ByteString {
  const illegal = (offset: number) => new CallError(`illegal base64 data at input byte ${offset}`);
  const skipBreaks = (from: number) => from + text.slice(from).search(/[^\r\n]|$/);
  const end = text.search(/[^A-Za-z\d+/\r\n]|$/);
  const digits = text.slice(0, end).replace(/[\r\n]+/g, '');
  const partial = digits.length % 4;
  if (end === text.length) {
    if (partial > 0) throw illegal(end - partial);
  } else {
    if (text[end] !== '=' || partial < 2) throw illegal(end);
    let after = skipBreaks(end + 1);
    if (partial === 2) {
      if (text[after] !== '=') throw illegal(after === text.length ? after : after - 1);
      after = skipBreaks(after + 1);
    }
    if (after < text.length) throw illegal(after);
  }
  return fromBuffer(Buffer.from(digits, 'base64'));
}

/** Cuts a stream of `from`-bit numbers into `to`-bit ones, and returns the bits left over, shifted to the top. */
function regroup(text: string, read: (at: number) => number, from: number, to: number, write: (n: number) => void) {
  let pending = 0;
  let bits = 0;
  for (let at = 0; at < text.length; at++) {
    pending = ((pending << from) | read(at)) & 0xffff;
    for (bits += from; bits >= to; bits -= to) write((pending >> (bits - to)) & ((1 << to) - 1));
  }
  return bits > 0 ? (pending << (to - bits)) & ((1 << to) - 1) : undefined;
}

function encodeBase32(bytes: ByteString): ByteString {
  const output = new Output();
  const write = (digit: number) => output.write(BASE32.charAt(digit));
  const leftover = regroup(bytes, (at) => bytes.charCodeAt(at), 8, 5, write);
  if (leftover !== undefined) write(leftover);
  return output.text().padEnd(Math.ceil(bytes.length / 5) * 8, '=');
}

function decodeBase32(wrapped: ByteString): ByteString {
  const illegal = (offset: number) => new CallError(`illegal base32 data at input byte ${offset}`);
  const text = wrapped.replace(/[\r\n]+/g, '');
  const end = text.search(/[^A-Z2-7]|$/);
  const partial = end % 8;
  if (end === text.length) {
    if (partial > 0) throw illegal(end - partial);
  } else {
    const padding = text.slice(end);
    if (text[end] !== '=' || partial < 2 || padding.length > 8) throw illegal(end);
    if (padding.length < 8 - partial) throw illegal(text.length);
    const stray = padding.slice(0, 8 - partial).search(/[^=]/);
    if (stray >= 0) throw illegal(end + stray - 1);
    if (partial === 3 || partial === 6) throw illegal(end);
  }
  const output = new Output();
  const write = (byte: number) => output.write(String.fromCharCode(byte));
  regroup(text.slice(0, end), (at) => BASE32.indexOf(text.charAt(at)), 5, 8, write);
  return output.text();
}

/** Sprig returns the error's text in place of the data. */
function decoder(decode: (text: ByteString) => ByteString) {
  return fn(['string'], (text) =>
    orElse(
      () => decode(text),
      (error) => error.message,
    ),
  );
}

const pretty = (value: Value) => encodeJson(value, { indent: '  ' });

export const encodingFunctions: FunctionTable = {
  b64enc: fn(['string'], (bytes) => toBuffer(bytes).toString('base64')),
  b64dec: decoder(decodeBase64),
  b32enc: fn(['string'], encodeBase32),
  b32dec: decoder(decodeBase32),
  fromJson: fn(['string'], (text) =>
    orElse(
      () => decodeJson(text),
      () => null,
    ),
  ),
  mustFromJson: fn(['string'], decodeJson),
  toJson: fn(['any'], (value) =>
    orElse(
      () => encodeJson(value),
      () => '',
    ),
  ),
  mustToJson: fn(['any'], (value) => encodeJson(value)),
  toPrettyJson: fn(['any'], (value) =>
    orElse(
      () => pretty(value),
      () => '',
    ),
  ),
  mustToPrettyJson: fn(['any'], pretty),
  ...withMust({ toRawJson: fn(['any'], (value) => encodeJson(value, { escapeHtml: false })) }),
};
