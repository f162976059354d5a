import type { Json } from '../core/json.js';

const QUANTITY = /^([+-]?)(\d{0,30})(?:\.(\d{0,30}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
/** Large enough that every quantity the pattern allows becomes a whole number. */
const SCALE = 130;

/** Whether two Kubernetes quantities are equal by value, as `0.5` and `500m` are. */
export function sameQuantity(a: Json | undefined, b: Json | undefined): boolean {
  const value = scaled(a);
  return value !== undefined && value === scaled(b);
}

export function isQuantity(value: Json | undefined): boolean {
  return scaled(value) !== undefined;
}

function scaled(quantity: Json | undefined): bigint | undefined {
  if (typeof quantity !== 'string' && typeof quantity !== 'number') return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal, exponent] = QUANTITY.exec(String(quantity)) ?? [];
  if (whole === '' && fraction === '') return undefined;
  const tens = SCALE - fraction.length + (decimal ? (POWERS_OF_TEN[decimal] ?? 0) : Number(exponent ?? 0));
  const twos = binary ? 10 * ('KMGTPE'.indexOf(binary) + 1) : 0;
  return (BigInt(`${sign}${whole}${fraction}`) * 10n ** BigInt(tens)) << BigInt(twos);
}
