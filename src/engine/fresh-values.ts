import { isJsonObject, type Json } from '../core/json.js';
import type { PlannedRelease } from './plan-release.js';

/** The texts that hold something generated in this run, each with what of it another run would share. */
export type FreshValues = ReadonlyMap<string, string>;

export function freshValuesOf({ render }: PlannedRelease): FreshValues {
  const fields = render?.generated.freshFields ?? [];
  // A Secret's `stringData` is planned as the `data` it becomes.
  const spellings = (value: string) => [value, Buffer.from(value).toString('base64')];
  return new Map(
    fields.flatMap(({ value, stablePart }) => spellings(value).map((text) => [text, stablePart] as const)),
  );
}

export function holdsFresh(value: Json | undefined, fresh: FreshValues): boolean {
  if (fresh.size === 0) return false;
  if (typeof value === 'string') return fresh.has(value);
  const inner = Array.isArray(value) ? value : isJsonObject(value) ? Object.values(value) : [];
  return inner.some((item) => holdsFresh(item, fresh));
}
