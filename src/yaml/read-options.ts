import type { GoYamlVersion, Scalar } from './scalar.js';
import type { YamlSource } from './syntax-error.js';

export interface ReadOptions extends YamlSource {
  version: GoYamlVersion;
  /** Converts a scalar that is not a string. If it returns `undefined`, reading fails. */
  convert(value: Exclude<Scalar, string>, text: string): unknown;
  /** Stop after the first document, as Go's `Unmarshal` does, whatever follows. */
  firstOnly?: boolean;
  observer?: NodeObserver;
  /** May give a smaller map to keep in place of one that was just read. Only its keys then count as nodes. */
  shrink?(map: Record<string, unknown>): Record<string, unknown> | undefined;
}

/** Sees each node as the parser enters and leaves it. */
export interface NodeObserver {
  /** Called before each parse. A text that needs a repair is parsed more than once. */
  start(): void;
  open(state: ParserState): void;
  /** `plain` is the text of an unquoted scalar; `key` is set where the node is a map's key. */
  close(state: ParserState, node: { plain?: string; key?: string }): void;
}

/** The part of js-yaml's state that its listener sees. What we assign to `result` becomes the node's value. */
export interface ParserState {
  input: string;
  position: number;
  line: number;
  lineStart: number;
  depth: number;
  kind: string | null;
  tag: string | null;
  anchor: string | null;
  anchorMap: Record<string, unknown>;
  result: unknown;
}
