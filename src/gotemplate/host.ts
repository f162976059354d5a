import type { Json } from '../core/data/json.js';
import type { ByteString } from './bytes.js';
import type { GoFunction, GoList, GoMap, Value } from './values.js';

/** A call whose result depends on chance or the clock. */
export interface ImpureCall {
  /** The function, such as `randAlphaNum` or `genCA`. Every reading of the clock is `now`. */
  name: string;
  /** May hold secrets: the password given to `htpasswd`, the key of a signing certificate. */
  args: Json[];
  /**
   * Makes a new result: text for most, `{Cert, Key}` for a certificate, a number for `randInt`, and milliseconds
   * since 1970 for `now`.
   */
  fresh(): Json;
}

/** Is told which data the output may depend on. Maps are known by the identity of their `underlyingMap`. */
export interface ReadObserver {
  /** One key was asked for, present or not. Says nothing of what lies beneath it. */
  readKey(map: GoMap, key: ByteString): void;
  /** Everything in the value, at any depth, may have been used. The value can contain itself. */
  readWhole(value: GoMap | GoList): void;
}

export interface CallRecorder {
  /** `constants` are the arguments that are written in the template itself. */
  record(name: string, callee: GoFunction, args: unknown[], constants: readonly Value[], result: Value): void;
}

/** All that a template can learn or reveal, other than its data, its functions and its output. */
export interface Host {
  /** Answers with `call.fresh()`, or with what that once returned. Default: always fresh. */
  generate?(call: ImpureCall): Json;
  observer?: ReadObserver;
  /** Hears of the calls that may turn a secret into another text. */
  calls?: CallRecorder;
  /** Without it, `env` and `expandenv` do not exist, and `getHostByName` yields an empty string. */
  env?(name: string): string | undefined;
}
