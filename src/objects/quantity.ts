import type { Json } from '../core/data/json.js';

const QUANTITY = /^([+-]?)(\d{0,30})(?:\.(\d{0,30}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
/** Large enough that every quantity the pattern allows becomes a whole number. */
const SCALE = 130;
/** The amount of the quantity `1`. */
export const ONE = 10n ** BigInt(SCALE);

/** Whether two Kubernetes quantities are equal by value, as `0.5` and `500m` are. */
export function sameQuantity(a: Json | undefined, b: Json | undefined): boolean {
  const value = amountOf(a);
  return value !== undefined && value === amountOf(b);
}

export function isQuantity(value: Json | undefined): boolean {
  return amountOf(value) !== undefined;
}

export function largest(amounts: readonly bigint[]): bigint {
  return amounts.toSorted((a, b) => Number(b - a))[0] ?? 0n;
}

/** An amount as a quantity, in the largest unit that keeps it whole. */
export function formatAmount(amount: bigint): string {
  const units = ['Ei', 'E', 'Pi', 'P', 'Ti', 'T', 'Gi', 'G', 'Mi', 'M', 'Ki', '', 'm', 'u'];
  const sizeOf = (unit: string) => amountOf(`1${unit}`) ?? ONE;
  const unit = amount === 0n ? '' : (units.find((one) => amount % sizeOf(one) === 0n) ?? 'n');
  return `${amount / sizeOf(unit)}${unit}`;
}

/** A quantity as a whole number, for adding and comparing. */
export function amountOf(quantity: Json | undefined): bigint | undefined {
  if (!['string', 'number', 'bigint'].includes(typeof quantity)) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal, exponent] = QUANTITY.exec(String(quantity)) ?? [];
  if (whole === '' && fraction === '') return undefined;
  const tens = SCALE - fraction.length + (decimal ? (POWERS_OF_TEN[decimal] ?? 0) : Number(exponent ?? 0));
  const twos = binary ? 10 * ('KMGTPE'.indexOf(binary) + 1) : 0;
  return (BigInt(`${sign}${whole}${fraction}`) * 10n ** BigInt(tens)) << BigInt(twos);
}
