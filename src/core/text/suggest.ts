import { distance } from 'fastest-levenshtein';

/** The candidate that `name` is most likely a typo of, if any is close enough. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(name.length / 3)) + 1;
  for (const candidate of candidates) {
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

/** A hint for an unknown name: the nearest valid one, else all of them. */
export function suggest(name: string, candidates: readonly string[]): string {
  const match = nearest(name, candidates);
  return match === undefined ? `choose one of: ${candidates.join(', ')}` : `did you mean "${match}"?`;
}
