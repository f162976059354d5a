import { parse, TomlDate } from 'smol-toml';
import { messageOf } from '../../core/errors.js';
import { firstLineOf } from '../../core/text/truncate.js';
import {
  type ByteString,
  CallError,
  Float,
  formatFloat,
  fromJson,
  fromText,
  type GoList,
  type GoMap,
  Integer,
  int64,
  isList,
  isMap,
  itemsOf,
  narrow,
  Struct,
  sortedKeys,
  toJson,
  toText,
  type Value,
  withType,
} from '../../gotemplate/index.js';

export function decodeToml(text: ByteString): Value {
  try {
    return fromToml(parse(toText(text), { integersAsBigInt: true }));
  } catch (cause) {
    throw new CallError(`toml: ${firstLineOf(messageOf(cause))}`);
  }
}

function fromToml(value: unknown): Value {
  if (typeof value === 'bigint') return int64(narrow(value));
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return fromJson(value);
  if (value instanceof TomlDate) return value.toISOString().replace('.000', '');
  if (!Array.isArray(value)) {
    return new Map(Object.entries(value ?? {}).map(([key, member]) => [fromText(key), fromToml(member)]));
  }
  const items = value.map(fromToml);
  return withType<GoList>(isTableList(items) ? { name: '[]map[string]interface {}' } : undefined, items);
}

/** Writes as Helm's TOML library does, which no JavaScript one matches: sorted keys, tables last and indented. */
export function encodeToml(value: Value): ByteString {
  // This throws for a value that contains itself, on which the code below would loop for ever.
  toJson(value);
  if (value === null) throw new CallError('toToml cannot write nil');
  const root = tableOf(value);
  if (!root) {
    if (isTableList(value)) throw new CallError('toml: top-level values must be Go maps or structs');
    return inline(value);
  }
  const lines: string[] = [];
  const writeTable = (table: GoMap, path: string[]): void => {
    const indent = '  '.repeat(path.length);
    for (const [key, member] of members(table)) {
      const inner = [...path, key];
      const nested = tableOf(member);
      if (!nested && !isTableList(member)) {
        lines.push(`${indent}${key} = ${inline(member)}`);
        continue;
      }
      for (const item of nested ? [nested] : (itemsOf(member) ?? [])) {
        if (lines.length > 0 && (!nested || path.length === 0)) lines.push('');
        lines.push(nested ? `${indent}[${inner.join('.')}]` : `${indent}[[${inner.join('.')}]]`);
        writeTable(tableOf(item) ?? new Map(), inner);
      }
    }
  };
  writeTable(root, []);
  return lines.map((line) => `${line}\n`).join('');
}

function tableOf(value: Value): GoMap | undefined {
  if (value instanceof Struct) return new Map(value.fields);
  return isMap(value) ? value : undefined;
}

function isTableList(value: Value): boolean {
  return isList(value) && value.length > 0 && value.every(tableOf);
}

/** The members of a table, with keys quoted where needed. Nulls are left out. */
function members(table: GoMap): [string, Value][] {
  const all = sortedKeys(table)
    .map((key): [string, Value] => [/^[\w-]+$/.test(key) ? key : quoted(key), table.get(key) ?? null])
    .filter(([, member]) => member !== null && !((isMap(member) || isList(member)) && member.isNil));
  const isNested = ([, member]: [string, Value]) => tableOf(member) !== undefined || isTableList(member);
  return [...all.filter((entry) => !isNested(entry)), ...all.filter(isNested)];
}

function quoted(text: ByteString): ByteString {
  return JSON.stringify(text).replaceAll('\x7f', '\\u007f');
}

function inline(value: Value): ByteString {
  if (value === null) throw new CallError('toml: cannot encode array with nil element');
  if (typeof value === 'string') return quoted(value);
  if (value instanceof Integer) return String(value.value);
  if (value instanceof Float) {
    const text = formatFloat(value.value, 'g');
    return /[.e]/.test(text) ? text : `${text}.0`;
  }
  const [items, table] = [itemsOf(value), tableOf(value)];
  if (items) return `[${items.map(inline).join(', ')}]`;
  if (!table) return String(value);
  return `{${members(table)
    .map(([key, member]) => `${key} = ${inline(member)}`)
    .join(', ')}}`;
}
