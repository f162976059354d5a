import { KeelsonError } from '../core/errors.js';

const LABEL_VALUE = /^(?:[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?)?$/;
const LABEL_KEY = /^(?:[a-z0-9][a-z0-9.-]{0,252}\/)?[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?$/;

/** A string requires that value, and a list requires one of its values. `not` accepts any other value, or no label. */
export type LabelCondition = string | readonly string[] | { not: string };

export function labelSelector(conditions: Readonly<Record<string, LabelCondition>>): string {
  const terms = Object.entries(conditions).map(([key, condition]) => {
    if (typeof condition === 'string') return `${key}=${checkLabel(key, condition)}`;
    if ('not' in condition) return `${key}!=${checkLabel(key, condition.not)}`;
    return `${key} in (${condition.map((value) => checkLabel(key, value)).join(',')})`;
  });
  return terms.join(',');
}

export function isValidLabel(key: string, value: string): boolean {
  return LABEL_KEY.test(key) && LABEL_VALUE.test(value);
}

function checkLabel(key: string, value: string): string {
  if (isValidLabel(key, value)) return value;
  throw new KeelsonError('invalid-label', `${JSON.stringify(`${key}=${value}`)} is not a valid label`, {
    hint: 'use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
  });
}

export function fieldSelector(fields: Readonly<Record<string, string>> = {}): string | undefined {
  const terms = Object.entries(fields).map(([field, value]) => `${field}=${value.replace(/[\\,=]/g, '\\$&')}`);
  return terms.join(',') || undefined;
}
