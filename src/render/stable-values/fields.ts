import { isUtf8 } from 'node:buffer';
import { formatPath } from '../../core/data/field-path.js';
import { getOwn, isJsonObject, type Json, stringAt } from '../../core/data/json.js';
import { type KubeObject, type ObjectRef, refOf } from '../../core/model/object.js';
import type { Document } from '../documents.js';
import type { Address } from './memory.js';

type Step = Address['steps'][number];

/** A scalar that differs between two renders. A Secret's data is given decoded. */
export interface Field extends Address {
  /** The field's position in the output. It is the same in every render, even if the object's name is generated. */
  id: string;
  text: string;
  /** The text, and the object's name, in the other render. */
  other: { text: string; name: string };
  hook: boolean;
}

export function pathOf({ steps }: Address): string {
  return formatPath(steps.map((step) => (typeof step === 'object' ? { keys: [['name', step.name]] } : step)));
}

export function sameObject(a: ObjectRef, b: ObjectRef): boolean {
  return a.kind === b.kind && a.name === b.name && a.namespace === b.namespace;
}

/** Names a field in a way that stays the same across revisions. A Secret's `stringData` counts as its `data`. */
export function placeOf(address: Address): string {
  const { kind, namespace = '', name } = address.object;
  const path = pathOf(address);
  return `${kind}/${namespace}/${name}/${isSecretData(address) ? path.replace(/^stringData/, 'data') : path}`;
}

export function isSecretData({ object, steps }: Address): boolean {
  return object.kind === 'Secret' && (steps[0] === 'data' || steps[0] === 'stringData');
}

export function isEncoded(address: Address): boolean {
  return isSecretData(address) && address.steps[0] === 'data';
}

export function stepInto(value: Json | undefined, step: Step): Json | undefined {
  if (typeof step === 'string') return isJsonObject(value) ? getOwn(value, step) : undefined;
  if (!Array.isArray(value)) return undefined;
  return typeof step === 'number' ? value[step] : value.find((item) => stringAt(item, 'name') === step.name);
}

/** Marks binary data, which is kept as base64 after this character. Decoding it as text would lose bytes. */
const BINARY = '\0';

export function isBinary(text: string): boolean {
  return text.startsWith(BINARY);
}

function decodeData(encoded: string): string {
  const bytes = Buffer.from(encoded, 'base64');
  return isUtf8(bytes) && !isBinary(bytes.toString()) ? bytes.toString() : BINARY + bytes.toString('base64');
}

/** A field's text as a Secret's `data` holds it. */
export function encodeData(text: string): string {
  return isBinary(text) ? text.slice(BINARY.length) : Buffer.from(text).toString('base64');
}

function asText(value: Json | undefined, encoded: boolean): string | undefined {
  if (value === undefined || typeof value === 'object') return undefined;
  return encoded ? decodeData(String(value)) : String(value);
}

/** The text of a field in any version of its object. The API server moves `stringData` into `data`. */
export function textAt(object: KubeObject | undefined, address: Address): string | undefined {
  const read = (steps: Step[], encoded: boolean) => asText(steps.reduce(stepInto, object), encoded);
  if (!isSecretData(address)) return read(address.steps, false);
  const key = address.steps.slice(1);
  return read(['stringData', ...key], false) ?? read(['data', ...key], true);
}

function byPosition(documents: Document[]): Map<string, Document> {
  const counts = new Map<string, number>();
  return new Map(
    documents.map((document) => {
      const count = (counts.get(document.source) ?? 0) + 1;
      counts.set(document.source, count);
      return [`${document.source}#${count}`, document];
    }),
  );
}

/** The scalars in `documents` that are different or absent in `others`. */
export function differingFields(documents: Document[], others: Document[]): Field[] {
  const counterparts = byPosition(others);
  const fields: Field[] = [];
  for (const [position, document] of byPosition(documents)) {
    const counterpart = counterparts.get(position);
    if (counterpart?.text === document.text) continue;
    for (const [index, whole] of document.objects.entries()) {
      const [object, twin] = [refOf(whole), counterpart?.objects[index]];
      const walk = (value: Json | undefined, other: Json | undefined, steps: Step[], id: string): void => {
        if (Array.isArray(value)) {
          for (const [at, item] of value.entries()) {
            const [name, otherItem] = [stringAt(item, 'name'), stepInto(other, at)];
            const isNamed = name && name === stringAt(otherItem, 'name') && stepInto(value, { name }) === item;
            walk(item, otherItem, [...steps, isNamed ? { name } : at], `${id}/${at}`);
          }
        } else if (isJsonObject(value)) {
          for (const key of Object.keys(value)) walk(value[key], stepInto(other, key), [...steps, key], `${id}/${key}`);
        } else if (value !== other) {
          const [text = '', otherText = ''] = [value, other].map((one) => asText(one, isEncoded({ object, steps })));
          const name = twin?.metadata.name ?? object.name;
          fields.push({ id, object, steps, text, other: { text: otherText, name }, hook: document.hook !== undefined });
        }
      };
      walk(whole, twin, [], `${position}#${index}`);
    }
  }
  return fields;
}
