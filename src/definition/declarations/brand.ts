/** Marks what the authoring functions make. It is a registered symbol, since two copies of keelson may meet in a run. */
export const BRAND: unique symbol = Symbol.for('keelson.brand');

export function brandOf(value: unknown): unknown {
  return typeof value === 'object' && value !== null && BRAND in value ? value[BRAND] : undefined;
}
