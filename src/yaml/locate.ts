import { attempt } from '../core/errors.js';
import { type Outline, outlineDocuments } from './outline.js';
import type { Dialect } from './parse.js';

/** The line of the key or list item at `path`, else of the nearest one above it that the text holds. The empty path is the document. */
export type KeyLocator = (path: readonly (string | number)[]) => number | undefined;

interface LocateOptions {
  /** Default: `helm`. */
  dialect?: Dialect;
  /** Look in this document alone, counted from 0. Default: in all, where the last wins. */
  document?: number;
  /** The line at which the text starts. Default: 1. */
  firstLine?: number;
}

/** Finds keys in a text. It is parsed at the first question, and one that does not parse has no answers. */
export function locateKeys(text: string, { dialect = 'helm', document, firstLine }: LocateOptions = {}): KeyLocator {
  let outlines: Outline[] | undefined;
  return (path) => {
    outlines ??= tryOutline(text, dialect, firstLine).filter((_, index) => (document ?? index) === index);
    if (path.length === 0) return outlines.at(-1)?.line;
    let best: { depth: number; line?: number } = { depth: 1 };
    for (const outline of outlines) {
      let node: Outline | undefined = outline;
      for (const [index, step] of path.entries()) {
        node = node?.members?.get(step);
        if (node && index + 1 >= best.depth) best = { depth: index + 1, line: node.line };
      }
    }
    return best.line;
  };
}

function tryOutline(text: string, dialect: Dialect, firstLine: number | undefined): Outline[] {
  return attempt(() => outlineDocuments(text, dialect, { firstLine })) ?? [];
}
