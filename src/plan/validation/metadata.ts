// The server's rules for the name, labels and annotations of any custom resource.
import type { PathStep } from '../../core/data/field-path.js';
import { formatPath } from '../../core/data/field-path.js';
import type { KubeObject } from '../../core/model/object.js';
import type { FieldError } from '../../objects/field-error.js';

const isSubdomain = (text: string) =>
  text.length <= 253 && text.split('.').every((label) => /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/.test(label));
const isLabelValue = (text: string) => /^(?:[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?)?$/.test(text);

function isQualifiedName(text: string): boolean {
  const [name = '', prefix, ...more] = text.split('/').reverse();
  return name !== '' && isLabelValue(name) && (prefix === undefined || isSubdomain(prefix)) && more.length === 0;
}

const LABEL_RULE = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end";

export function metadataErrors({ metadata: { name, labels = {}, annotations = {} } }: KubeObject): FieldError[] {
  const check = (holds: boolean, path: PathStep[], message: string): FieldError[] =>
    holds ? [] : [{ code: 'invalid-object', field: formatPath(['metadata', ...path]), message }];
  const keyRule = `the key must be ${LABEL_RULE}, after an optional domain and '/'`;
  return [
    ...check(
      !name || isSubdomain(name),
      ['name'],
      "must be lower-case letters, digits, '-' or '.', with a letter or digit at each end",
    ),
    ...Object.entries(labels).flatMap(([key, value]) => [
      ...check(isQualifiedName(key), ['labels', key], keyRule),
      ...check(typeof value === 'string' && isLabelValue(value), ['labels', key], `must be a string of ${LABEL_RULE}`),
    ]),
    ...Object.entries(annotations).flatMap(([key, value]) => [
      ...check(isQualifiedName(key.toLowerCase()), ['annotations', key], keyRule),
      ...check(typeof value === 'string', ['annotations', key], 'must be a string'),
    ]),
  ];
}
