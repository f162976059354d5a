import type { Problem } from '../../core/problem.js';
import type { LoadOptions, Stack } from '../../stack/model.js';
import type { StackInput } from '../schema/schemas.js';

/** What resolving the releases of one cluster needs to know. */
export interface Scope {
  options: LoadOptions;
  /** What paths are relative to. */
  folder: string;
  stack: StackInput;
  environment: string;
  context: string | undefined;
  config: Record<string, unknown>;
  problems: Problem[];
  /** The helmfiles loaded so far, by their options. The clusters share them, so that each is read once. */
  helmfiles: Map<string, Stack>;
}
