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
  return match === undefined ? listChoices(candidates) : `did you mean "${match}"?`;
}

/** A hint that favours no name. It is for environments and contexts, where the nearest name to `pre` or `poc` is `prod`. */
export function listChoices(candidates: readonly string[]): string {
  return `choose one of: ${candidates.join(', ')}`;
}
