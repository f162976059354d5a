import { decodeText } from '../../core/system/text-file.js';
import { nearest } from '../../core/text/suggest.js';
import {
  CallError,
  type FunctionTable,
  fn,
  fromText,
  isMap,
  Struct,
  sprig,
  toBuffer,
  toText,
  typeOf,
  type Value,
} from '../../gotemplate/index.js';
import { toYamlPretty } from '../../yaml/index.js';
import { isDataMap, parseDataDocuments } from '../data/data.js';
import { fromValue, toValue } from './template-values.js';

/** The functions that helmfile adds to Sprig and that depend only on their arguments. */
export const valueFunctions: FunctionTable = {
  ...(sprig.get && { sprigGet: sprig.get }),
  get: fn(['string', '...any'], (path, rest) => {
    if (rest.length !== 1 && rest.length !== 2) {
      throw new CallError('get takes a path, an optional default, and a map', 'write get "a.b" "default" .Values');
    }
    const found = follow(path, rest.at(-1) ?? null);
    if ('value' in found) return found.value;
    if (found.isMissingKey && rest.length === 2) return rest[0] ?? null;
    throw found.error();
  }),
  getOrNil: fn(['string', 'any'], (path, root) => {
    const found = follow(path, root);
    return 'value' in found ? found.value : null;
  }),
  setValueAtPath: fn(['string', 'any', 'map'], (path, value, root) => {
    const cut = path.lastIndexOf('.');
    const parent = follow(path.slice(0, Math.max(cut, 0)), root);
    if (!('value' in parent)) throw parent.error();
    if (!isMap(parent.value)) throw new CallError(`cannot set "${toText(path)}": its parent is not a map`);
    parent.value.set(path.slice(cut + 1), value);
    return root;
  }),
  required: fn(['string', 'any'], (message, value) => {
    if (value === null || value === '') throw new CallError(toText(message), 'set the value that this line requires');
    return value;
  }),
  toYaml: fn(['any'], (value) => fromText(yamlOf(value))),
  fromYaml: fn(['string'], (bytes) => {
    const text = decodeText(toBuffer(bytes), undefined, 'the input of fromYaml');
    return toValue(parseDataDocuments(text)[0] ?? null);
  }),
  include: fn(['string', 'any'], (name, data, context) => context.include(name, data)),
  tpl: fn(['string', 'any'], (source, data, context) => context.evaluate(source, data)),
};

/** The keys of a map are sorted, but the fields of a struct such as `.Release` keep their order. */
function yamlOf(value: Value): string {
  const data = fromValue(value);
  if (!(value instanceof Struct) || !isDataMap(data) || value.fields.size === 0) return toYamlPretty(data);
  return Object.entries(data)
    .map(([key, member]) => toYamlPretty({ [key]: member }))
    .join('');
}

type Found = { value: Value } | { isMissingKey: boolean; error(): CallError };

function follow(path: string, root: Value): Found {
  let value = root;
  for (const key of path === '' ? [] : path.split('.')) {
    const holder = value;
    const members = isMap(holder) ? holder : holder instanceof Struct ? holder.fields : undefined;
    const member = members?.get(key);
    if (member === undefined) {
      const error = () => {
        const subject = `"${toText(key)}" of "${toText(path)}"`;
        if (!members) return new CallError(`cannot look for ${subject} in a ${typeOf(holder)}`);
        const match = nearest(key, members.keys());
        return new CallError(
          `there is no key ${subject}`,
          match ? `did you mean "${toText(match)}"?` : 'give a default',
        );
      };
      return { isMissingKey: members !== undefined, error };
    }
    value = member;
  }
  return { value };
}
