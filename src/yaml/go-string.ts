import type { Json } from '../core/data/json.js';
import { formatFloat32 } from './scalar.js';

/** Converts a scalar as Helm does for a string field, so `1.10` becomes "1.1". A map or a list gives `undefined`. */
export function asGoString(value: Json | undefined): string | undefined {
  if (value === null || value === undefined) return '';
  if (typeof value === 'object') return undefined;
  return typeof value === 'number' && !Number.isInteger(value) ? formatFloat32(value) : String(value);
}
