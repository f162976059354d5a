import { KeelsonError } from '../../core/errors.js';
import { emit, type YamlValue } from '../../yaml/emitter.js';
import { YamlTimestamp } from '../../yaml/index.js';
import type { ReadOptions } from '../../yaml/read-options.js';
import { readDocuments } from '../../yaml/reader.js';
import { HclError } from '../errors.js';
import { fromParsed, toPlain } from '../values/json.js';
import { HclNumber } from '../values/number.js';
import { numberToText } from '../values/number-text.js';
import { isMapping, isNumber, isSequence, type Value } from '../values/value.js';

/** Comments alone make no document. */
const CONTENT = /^[ \t]*[^\s#]/m;

export function decodeYaml(text: string): Value {
  try {
    const documents = CONTENT.test(text) ? readDocuments(text, { version: 2, convert: readScalar }) : [];
    if (documents.length === 1) return fromParsed(documents[0]);
    throw new HclError(`the text has ${documents.length} YAML documents`, 'give exactly one');
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    // The parser's message may quote a part of a secret, which masking would not find.
    throw new HclError(`line ${error.line ?? 1} of the text is not valid YAML`, 'check its indentation and quotes');
  }
}

/** Numbers are those of YAML 1.2: `010` is ten, and `1_000` is a string. */
const readScalar: ReadOptions['convert'] = (value, text) => {
  if (value instanceof YamlTimestamp) return value.text.replace(/\.\d+/, '');
  if (typeof value !== 'number' && typeof value !== 'bigint') return value;
  if (/^0(?:x[\da-fA-F]+|o[0-7]+)$/.test(text)) return HclNumber.ofInteger(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return HclNumber.ofFloat(value);
  return HclNumber.parse(text) ?? text;
};

export function encodeYaml(value: Value): string {
  // The emitter takes floats, which would lose digits. So it gets each number's place in a list of their texts.
  const numbers: string[] = [];
  const prepare = (node: Value): YamlValue => {
    if (isSequence(node)) return node.items.map(prepare);
    if (isMapping(node)) return new Map([...node.entries].map(([key, member]) => [key, prepare(member)]));
    return isNumber(node) ? numbers.push(numberToText(node)) - 1 : toPlain(node);
  };
  const number = (place: number) => String(numbers[place]);
  const text = emit(prepare(value), { version: 2, quoteAll: true, keepOrder: true, number });
  const isBareWord = typeof value !== 'string' && !isSequence(value) && !isMapping(value);
  return isBareWord ? `${text}...\n` : text;
}
