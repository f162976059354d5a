import type { ProblemCode } from '../core/problem-codes.js';
import type { ByteString } from './bytes.js';
import type { Value } from './values.js';

/** `at` is always a byte offset into the source. */
export type Operand =
  | { kind: 'constant'; at: number; value: Value }
  /** An integer that only an unsigned type could hold: an error, but only where it runs. */
  | { kind: 'overflow'; at: number }
  | { kind: 'dot'; at: number }
  | { kind: 'variable'; at: number; name: string }
  | { kind: 'function'; at: number; name: string }
  | Fields
  | Pipeline;

/** `.a.b`, `$x.a` or `(…).a`. Without a base, the fields are those of dot. */
export interface Fields {
  kind: 'fields';
  at: number;
  base: Operand | undefined;
  /** As written, less the first dot. Most never run, so splitting is left to the compiler. */
  path: ByteString;
}

/** What to evaluate or call, then its arguments. */
export type Command = [Operand, ...Operand[]];

export interface Pipeline {
  kind: 'pipeline';
  at: number;
  variables: readonly string[];
  /** `=` rather than `:=`. */
  assigns: boolean;
  commands: Command[];
}

export interface Control {
  kind: 'if' | 'with' | 'range';
  pipeline: Pipeline;
  body: Statement[];
  otherwise: Statement[] | undefined;
}

/** Text stands for itself, and a pipeline is an action. */
export type Statement =
  | ByteString
  | Pipeline
  | Control
  | { kind: 'template'; at: number; name: ByteString; pipeline: Pipeline | undefined }
  | { kind: 'break' | 'continue' };

export interface ParsedSource {
  body: Statement[];
  defines: Map<ByteString, Statement[]>;
  /** Where each function is first named. Which ones exist is up to the set that takes the source. */
  functions: Map<string, number>;
}

/** A fault in a source whose name is not known here. */
export class SyntaxFault {
  constructor(
    readonly message: string,
    readonly at: number,
    readonly code: ProblemCode = 'template-syntax',
  ) {}
}
