import type { Location } from '../../core/problem.js';

/** Marks what the authoring functions make. It is a registered symbol, since two copies of keelson may meet in a run. */
export const BRAND: unique symbol = Symbol.for('keelson.brand');

export function brandOf(value: unknown): unknown {
  return typeof value === 'object' && value !== null && BRAND in value ? value[BRAND] : undefined;
}

/** One call of an authoring function. Its options are checked when the stack loads, so all problems show at once. */
interface Declaration<Name extends string> {
  readonly [BRAND]: Name;
  /** @internal */
  readonly options: unknown;
  /** @internal */
  readonly declaredAt: Location;
}

export type StackDefinition = Declaration<'defineStack'>;

export type ReleaseDeclaration = Declaration<'chart' | 'manifests' | 'kustomize' | 'jsonnet' | 'helmfile'>;
