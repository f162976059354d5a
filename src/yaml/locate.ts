import { attempt } from '../core/errors.js';
import { type Outline, outlineDocuments } from './outline.js';
import type { Dialect } from './parse.js';

/**
 * Gives the line of the key or list item at `path`. If the text lacks it, it gives the line of the nearest parent. The
 * empty path means the document.
 */
export type KeyLocator = (path: readonly (string | number)[]) => number | undefined;

interface LocateOptions {
  /** Default: `helm`. */
  dialect?: Dialect;
  /** Look only in this document, counted from 0. Default: look in all documents, and take the last match. */
  document?: number;
  /** The line at which the text starts. Default: 1. */
  firstLine?: number;
}

/** Finds the lines of keys in a text. The text is parsed on first use. If it is invalid, no line is found. */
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
