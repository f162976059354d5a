import { type ByteString, toBuffer } from './bytes.js';
import { CallError } from './errors.js';
import { WalkBudget } from './limits.js';
import { formatFloat } from './numbers.js';
import { replaceRunes } from './output.js';
import { hex } from './quote.js';
import { Bytes, Complex, Float, Integer, isList, isMap, sortedKeys, type Value } from './values.js';

interface JsonOptions {
  /** One level of indentation. Default: all on one line. */
  indent?: string;
  /** Write `<`, `>` and `&` as escapes. Default: true, as in Go. */
  escapeHtml?: boolean;
}

const NEEDS_NO_ESCAPE = /^[ !#-%'-;=?-[\]-~]*$/;
const SHORT_ESCAPES: Record<number, string> = { 8: 'b', 9: 't', 10: 'n', 12: 'f', 13: 'r', 34: '"', 92: '\\' };

/** The bytes of Go's `json.Marshal`. */
export function encodeJson(root: Value, { indent, escapeHtml = true }: JsonOptions = {}): ByteString {
  const budget = new WalkBudget();

  function enclose(open: string, parts: ByteString[], close: string, depth: number): ByteString {
    if (!indent || parts.length === 0) return open + parts.join(',') + close;
    const margin = `\n${indent.repeat(depth)}`;
    budget.spend(parts.length * margin.length);
    return `${open}${margin}${indent}${parts.join(`,${margin}${indent}`)}${margin}${close}`;
  }

  function encode(value: Value, depth: number): ByteString {
    budget.visit(depth, value);
    if (typeof value === 'string') return encodeString(value, escapeHtml);
    if (typeof value !== 'object' || value === null) return String(value);
    if (value instanceof Float) return encodeFloat(value.value);
    if (value instanceof Integer) return String(value.value);
    if (value instanceof Bytes) return encode(toBuffer(value.data).toString('base64'), depth);
    if (value instanceof Complex) throw new CallError('json: unsupported type: complex128');
    if ('isNil' in value && value.isNil) return 'null';
    if (isList(value)) {
      const items = value.map((item) => encode(item, depth + 1));
      return enclose('[', items, ']', depth);
    }
    if (!isMap(value) && value.goType.marshal) {
      const shape = value.goType.marshal(value);
      // The map stands for a struct, whose fields keep their order.
      return isMap(shape) ? encodeObject(shape, [...shape.keys()], depth) : encode(shape, depth);
    }
    if (isMap(value)) return encodeObject(value, sortedKeys(value), depth);
    return encodeObject(value.fields, [...value.fields.keys()], depth);
  }

  function encodeObject(members: ReadonlyMap<ByteString, Value>, keys: ByteString[], depth: number): ByteString {
    const colon = indent ? ': ' : ':';
    const parts = keys.map((key) => encode(key, depth) + colon + encode(members.get(key) ?? null, depth + 1));
    return enclose('{', parts, '}', depth);
  }

  return encode(root, 0);
}

function encodeFloat(value: number): string {
  if (!Number.isFinite(value)) throw new CallError(`json: unsupported value: ${formatFloat(value, 'g')}`);
  return Object.is(value, -0) ? '-0' : String(value);
}

function encodeString(bytes: ByteString, escapeHtml: boolean): ByteString {
  if (NEEDS_NO_ESCAPE.test(bytes)) return `"${bytes}"`;
  const escaped = replaceRunes(bytes, (rune) => {
    if (rune < 0) return '\\ufffd';
    const isMarkup = escapeHtml && (rune === 0x3c || rune === 0x3e || rune === 0x26);
    const isPlain = rune >= 0x20 && rune !== 0x22 && rune !== 0x5c && rune !== 0x2028 && rune !== 0x2029;
    return isPlain && !isMarkup ? undefined : `\\${SHORT_ESCAPES[rune] ?? `u${hex(rune, 4)}`}`;
  });
  return `"${escaped}"`;
}
