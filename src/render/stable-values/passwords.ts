import { addToGroup } from '../../core/collections.js';
import { stringAt } from '../../core/data/json.js';
import { isSecretLikeName } from '../../core/model/secret-names.js';
import type { Document } from '../documents.js';
import { encodeData, isSecretData, placeOf, textAt } from './fields.js';
import { partsOf } from './generators.js';
import type { Address, Memory, RememberedCall } from './memory.js';
import { findObject } from './pins.js';
import { visibleParts } from './search.js';

/** The texts of the fields that reveal a generated password or key, each plain and in base64. */
export function passwordTexts({ fields, calls }: Memory, documents: Document[]): string[] {
  const byPlace = new Map<string, RememberedCall[]>();
  for (const call of calls.filter((one) => partsOf(one).length > 0)) {
    for (const place of call.places) addToGroup(byPlace, place, call);
  }
  return fields.flatMap((field) => {
    const own = byPlace.get(placeOf(field)) ?? [];
    const text = textAt(findObject(documents, field.object), field);
    if (!text || own.length === 0) return [];
    const showsPassword = (call: RememberedCall) =>
      visibleParts(text, { ...call, args: [] }).some((part) =>
        part === '' ? call.name === 'genPrivateKey' || hasPasswordName(field) : part === 'Key',
      );
    const isPassword = isSecretData(field) || own.some(showsPassword);
    return isPassword ? [text, encodeData(text)] : [];
  });
}

/**
 * Whether the field's key suggests a secret, or the name of its list item does, as in `env[name=DB_PASSWORD].value`.
 */
export function hasPasswordName({ steps }: Address): boolean {
  const name = String(steps.at(-1) === 'value' ? stringAt(steps.at(-2), 'name') : steps.at(-1));
  return isSecretLikeName(name);
}
