import { isJsonObject, type Json, stringAt } from '../data/json.js';

const NAMES_IMAGE = /image(?:name)?$/i;

/** The images that an object names: in containers, in an operator's resource, or in a variable or flag for one. */
export function imagesIn(value: Json | undefined, key = ''): string[] {
  if (typeof value === 'string') {
    const image = NAMES_IMAGE.test(key) ? value : /^--[\w-]*image=(.+)/.exec(value)?.[1];
    return image ? [image] : [];
  }
  if (Array.isArray(value)) return value.flatMap((item) => imagesIn(item));
  if (!isJsonObject(value) || value.kind === 'CustomResourceDefinition') return [];
  if (NAMES_IMAGE.test(key) && value.tag !== undefined) return [`${value.repository ?? value.name ?? ''}:${value.tag}`];
  if (/(?:^|_)IMAGE(?:_|$)/.test(stringAt(value, 'name') ?? '') && value.value) return imagesIn(value.value, 'image');
  return Object.entries(value).flatMap(([name, member]) => imagesIn(member, name));
}
