import { type ByteString, fromText } from '../bytes.js';
import { SECOND } from './calendar.js';

export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;
const LONGEST = 2n ** 63n - 1n;
const MICROSECONDS = fromText('µs');

const UNITS = new Map<ByteString, bigint>([
  ['ns', 1n],
  ['us', 1000n],
  [MICROSECONDS, 1000n],
  [fromText('\u03bcs'), 1000n],
  ['ms', 1_000_000n],
  ['s', SECOND],
  ['m', MINUTE],
  ['h', HOUR],
]);

/** Nanoseconds, from a text such as `-1h30.5m`. */
export function parseDuration(text: ByteString): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  const term = /(\d*)(?:\.(\d*))?([^\d.]*)/y;
  let total = 0n;
  do {
    const [, whole = '', fraction = '', name = ''] = term.exec(unsigned) ?? [];
    const unit = UNITS.get(name);
    if (unit === undefined || whole + fraction === '' || Number(whole) > 2 ** 63) return undefined;
    const kept = fraction.slice(0, 18);
    total += (BigInt(whole + kept) * unit) / 10n ** BigInt(kept.length);
  } while (term.lastIndex < unsigned.length);
  const signed = text.startsWith('-') ? -total : total;
  return signed === clampDuration(signed) ? signed : undefined;
}

export function clampDuration(nanoseconds: bigint): bigint {
  return nanoseconds > LONGEST ? LONGEST : nanoseconds < -LONGEST ? -LONGEST - 1n : nanoseconds;
}

/** Halves go away from zero. */
export function roundDuration(nanoseconds: bigint, unit: bigint): bigint {
  if (unit <= 0n) return nanoseconds;
  return clampDuration(((nanoseconds + (nanoseconds < 0n ? -unit : unit) / 2n) / unit) * unit);
}

export function formatDuration(nanoseconds: bigint): ByteString {
  if (nanoseconds < 0n) return `-${formatDuration(-nanoseconds)}`;
  if (nanoseconds === 0n) return '0s';
  if (nanoseconds < 1000n) return `${nanoseconds}ns`;
  if (nanoseconds < 1_000_000n) return decimal(nanoseconds, 3) + MICROSECONDS;
  if (nanoseconds < SECOND) return `${decimal(nanoseconds, 6)}ms`;
  const hours = nanoseconds >= HOUR ? `${nanoseconds / HOUR}h` : '';
  const minutes = nanoseconds >= MINUTE ? `${(nanoseconds % HOUR) / MINUTE}m` : '';
  return `${hours}${minutes}${decimal(nanoseconds % MINUTE, 9)}s`;
}

function decimal(value: bigint, places: number): string {
  const digits = String(value).padStart(places + 1, '0');
  return digits.slice(0, -places) + `.${digits.slice(-places)}`.replace(/\.?0*$/, '');
}
