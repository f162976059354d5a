import type { Json } from '../core/data/json.js';
import { formatFloat32 } from './scalar.js';

/** A scalar as it arrives in a string field of Helm's, where `1.10` has become "1.1". Nothing else fits one. */
export function asGoString(value: Json | undefined): string | undefined {
  if (value === null || value === undefined) return '';
  if (typeof value === 'object') return undefined;
  return typeof value === 'number' && !Number.isInteger(value) ? formatFloat32(value) : String(value);
}
