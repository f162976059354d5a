import type { ByteString } from '../bytes.js';
import { show } from '../format.js';
import { WalkBudget } from '../limits.js';
import { isInt64, parseFloat64, parseInteger } from '../numbers.js';
import { Bytes, Float, Integer, itemsOf, narrow, type Value, wrapInt64 } from '../values.js';

// Sprig's conversions never fail: what does not convert is zero.

const LOWEST_INT64 = -(2n ** 63n);

export function toInt64(value: Value): number | bigint {
  if (typeof value === 'number') return value;
  if (typeof value === 'boolean') return Number(value);
  if (typeof value === 'string') return parseInt64(value.replace(/\.0+$/, ''), 0);
  if (value instanceof Integer) {
    if (value.goType) return isCalendarNumber(value) ? value.value : 0;
    return typeof value.value === 'number' ? value.value : wrapInt64(value.value);
  }
  if (!(value instanceof Float)) return 0;
  const whole = Math.trunc(value.value) + 0;
  if (Number.isSafeInteger(whole)) return whole;
  // Go leaves the overflow to the processor; this is what x86 does.
  return Math.abs(whole) < 2 ** 63 ? narrow(BigInt(whole)) : LOWEST_INT64;
}

function isCalendarNumber({ goType }: Integer): boolean {
  return goType?.name === 'time.Month' || goType?.name === 'time.Weekday';
}

export function parseInt64(text: ByteString, base: 0 | 8 | 10): number | bigint {
  const parsed = parseInteger(text, base) ?? 0;
  return isInt64(parsed) ? parsed : 0;
}

/** For Sprig's callers of `ParseInt` that ignore its error, and so get the nearest int64. */
export function parseClamped(text: ByteString): number | bigint {
  const parsed = parseInteger(text, 10) ?? 0;
  return isInt64(parsed) ? parsed : parsed < 0 ? LOWEST_INT64 : -LOWEST_INT64 - 1n;
}

export function toFloat64(value: Value): number {
  if (value instanceof Float) return value.value;
  if (typeof value === 'string') return parseFloat64(value) ?? 0;
  return Number(value instanceof Integer && !value.goType ? value.value : toInt64(value));
}

export function toGoString(value: Value): ByteString {
  return value instanceof Bytes ? value.data : show(value);
}

/** A list's items as strings, without the nils. Any other value becomes a list of one string. */
export function toGoStrings(value: Value): ByteString[] {
  const budget = new WalkBudget();
  return (itemsOf(value) ?? [value])
    .filter((item) => item !== null)
    .map((item) => {
      const text = toGoString(item);
      budget.spend(text.length);
      return text;
    });
}
