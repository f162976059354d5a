import type { Json } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { decodeText } from '../../core/system/text-file.js';
import {
  type ByteString,
  Bytes,
  CallError,
  Complex,
  decodeJson,
  encodeJson,
  Float,
  type FunctionTable,
  fn,
  fromJson,
  fromText,
  Integer,
  isList,
  isMap,
  kindOf,
  nilList,
  nilMap,
  PASSES_THROUGH,
  Struct,
  toBuffer,
  toJson,
  toText,
  type Value,
} from '../../gotemplate/index.js';
import { parseYaml, toYaml, toYamlPretty, type YamlValue } from '../../yaml/index.js';
import { decodeToml, encodeToml } from './toml.js';

/** Helm's functions return a fallback value for bad input, and do not fail. Our own limits still stop the render. */
function orElse<T>(attempt: () => T, fallback: (message: ByteString) => T): T {
  try {
    return attempt();
  } catch (error) {
    if (!(error instanceof KeelsonError) || error.code === 'template-limit') throw error;
    return fallback(fromText(error.message));
  }
}

/** Keeps whole numbers apart from floats. Call `toJson` on the value first, because only that detects cycles. */
function toYamlValue(value: Value, pretty: boolean): YamlValue {
  if (typeof value === 'number') return BigInt(value);
  if (value instanceof Integer) return BigInt(value.value);
  if (value instanceof Float) return value.value;
  if (pretty && value instanceof Bytes) return Array.from(value.data, (byte) => BigInt(byte.charCodeAt(0)));
  if (value instanceof Struct || value instanceof Bytes || value instanceof Complex) return toJson(value);
  if (!isList(value) && !isMap(value)) return toJson(value);
  if (value.isNil && !pretty) return null;
  if (isList(value)) return value.map((item) => toYamlValue(item, pretty));
  return new Map([...value].map(([key, member]) => [toText(key), toYamlValue(member, pretty)]));
}

function hasInexactNumber(json: Json | undefined): boolean {
  if (typeof json === 'number') return Math.abs(json) > Number.MAX_SAFE_INTEGER;
  return typeof json === 'object' && json !== null && Object.values(json).some(hasInexactNumber);
}

const withoutLastBreak = (yaml: string) => fromText(yaml.endsWith('\n') ? yaml.slice(0, -1) : yaml);

function mustEncodeYaml(value: Value): ByteString {
  const json = toJson(value);
  return withoutLastBreak(toYaml(hasInexactNumber(json) ? toYamlValue(value, false) : json));
}

export function encodeYaml(value: Value): ByteString {
  return orElse(
    () => mustEncodeYaml(value),
    () => '',
  );
}

function encodePrettyYaml(value: Value): ByteString {
  toJson(value);
  return withoutLastBreak(toYamlPretty(toYamlValue(value, true)));
}

const JSON_KINDS: Record<string, string> = { map: 'object', slice: 'array', float64: 'number' };

/** A `from…` function, which gives a map or a list even for bad input. */
function decoder(into: 'map' | 'list', decode: (text: ByteString) => Value, errorPrefix = '') {
  return fn(['string'], (text) =>
    orElse<Value>(
      () => {
        const value = decode(text);
        if (value === null && decode === decodeJson) return into === 'map' ? nilMap() : nilList();
        if (value === null) return into === 'map' ? new Map() : [];
        if (into === 'map' ? isMap(value) : isList(value)) return value;
        const [found, wanted] = [JSON_KINDS[kindOf(value)] ?? kindOf(value), into === 'map' ? 'map[string]' : '[]'];
        throw new CallError(
          `${errorPrefix}json: cannot unmarshal ${found} into Go value of type ${wanted}interface {}`,
        );
      },
      (message) => (into === 'map' ? new Map([['Error', message]]) : [message]),
    ),
  );
}

function decodeYaml(text: ByteString): Value {
  try {
    return fromJson(parseYaml(decodeText(toBuffer(text), undefined, 'the input')));
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    throw new CallError(`error converting YAML to JSON: yaml: line ${error.line ?? 1}: ${error.message}`);
  }
}

const YAML_ERROR = 'error unmarshaling JSON: while decoding JSON: ';
const nothing = () => '';

export const withoutNoValue = (output: ByteString): ByteString => output.replaceAll('<no value>', '');

/** Helm's own functions, except `include` and `lookup`, which each render makes for itself. */
export const helmFunctions: FunctionTable = {
  toYaml: fn(['any'], encodeYaml),
  mustToYaml: fn(['any'], mustEncodeYaml),
  toYamlPretty: fn(['any'], (value) => orElse(() => encodePrettyYaml(value), nothing)),
  fromYaml: decoder('map', decodeYaml, YAML_ERROR),
  fromYamlArray: decoder('list', decodeYaml, YAML_ERROR),
  toJson: fn(['any'], (value) => orElse(() => encodeJson(value), nothing)),
  mustToJson: fn(['any'], (value) => encodeJson(value)),
  fromJson: decoder('map', decodeJson),
  fromJsonArray: decoder('list', decodeJson),
  toToml: fn(['any'], (value) => orElse(() => encodeToml(value), String)),
  mustToToml: fn(['any'], encodeToml),
  fromToml: decoder('map', decodeToml),
  tpl: fn(['string', 'any'], (text, data, context) => context.evaluate(text, data, withoutNoValue), PASSES_THROUGH),
  required: fn(
    ['string', 'any'],
    (message, value) => {
      if (value === null || value === '') throw new CallError(toText(message), 'set the value that the chart asks for');
      return value;
    },
    PASSES_THROUGH,
  ),
};
