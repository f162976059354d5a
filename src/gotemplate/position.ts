/** A place in a template. Lines and columns count from 1. */
export interface SourcePosition {
  /** The name under which the source was added. */
  file: string;
  /** The `define` that holds the place, or else the file. */
  template: string;
  line: number;
  column: number;
}

export interface CallSite extends SourcePosition {
  /** The calls of `template`, `include` and `tpl` that led here, innermost first. */
  chain: SourcePosition[];
}
