import { addToGroup } from '../../core/collections.js';

export const START_LENGTH = 4;
/** An index costs about as much as this many searches. */
const SEARCHES_BEFORE_INDEX = 100;

/**
 * Finds every offset of a piece in a text. A file may hold thousands of generated values, so after many searches the
 * text is indexed.
 */
export function pieceFinder(text: string): (piece: string) => number[] {
  let searches = 0;
  const index = new Map<string, number[]>();
  return (piece) => {
    if (++searches === SEARCHES_BEFORE_INDEX) {
      for (let at = 0; at < text.length; at++) addToGroup(index, text.slice(at, at + START_LENGTH), at);
    }
    if (index.size > 0 && piece.length >= START_LENGTH) {
      return index.get(piece.slice(0, START_LENGTH))?.filter((at) => text.startsWith(piece, at)) ?? [];
    }
    const starts: number[] = [];
    for (let at = text.indexOf(piece); at >= 0 && piece; at = text.indexOf(piece, at + 1)) starts.push(at);
    return starts;
  };
}
