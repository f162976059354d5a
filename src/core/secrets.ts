import type { Json } from './json.js';

/** Where every stage reports the secrets it meets, so that output can be masked wherever they land. */
export interface SecretSink {
  /** Notes every scalar in `value` as secret. */
  add(value: Json | undefined): void;
}
