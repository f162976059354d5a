import { diffArrays } from 'diff';

/**
 * The time to find a minimal diff grows with the square of the number of edits. Beyond this limit, all lines between
 * two anchors are shown as replaced, which is correct but not minimal.
 */
const MAX_EDITS = 400;

/** A stretch of lines that is the same on both sides, or one that was replaced. */
type LineBlock = { same: string[] } | { removed: string[]; added: string[] };

/** How one list of lines becomes another, in time close to linear. */
export function diffLines(before: string[], after: string[]): LineBlock[] {
  const blocks: LineBlock[] = [];
  const keep = (lines: string[]) => {
    const last = blocks.at(-1);
    if (last && 'same' in last) for (const line of lines) last.same.push(line);
    else if (lines.length > 0) blocks.push({ same: lines });
  };
  const replace = (removed: string[], added: string[]) => {
    const last = blocks.at(-1);
    if (last && 'added' in last) [last.removed, last.added] = [last.removed.concat(removed), last.added.concat(added)];
    else if (removed.length + added.length > 0) blocks.push({ removed, added });
  };
  const compare = (old: string[], now: string[], orElse: typeof replace) => {
    const shorter = Math.min(old.length, now.length);
    let head = 0;
    while (head < shorter && old[head] === now[head]) head++;
    let tail = 0;
    while (tail < shorter - head && old[old.length - 1 - tail] === now[now.length - 1 - tail]) tail++;
    const [removed, added] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
    keep(old.slice(0, head));
    const edits = diffArrays(removed, added, { maxEditLength: MAX_EDITS });
    if (!edits) orElse(removed, added);
    for (const edit of edits ?? []) {
      if (edit.added) replace([], edit.value);
      else if (edit.removed) replace(edit.value, []);
      else keep(edit.value);
    }
    keep(old.slice(old.length - tail));
  };

  compare(before, after, (old, now) => {
    let [oldStart, nowStart] = [0, 0];
    for (const [oldEnd, nowEnd] of [...anchors(old, now), [old.length, now.length] as const]) {
      compare(old.slice(oldStart, oldEnd), now.slice(nowStart, nowEnd), replace);
      [oldStart, nowStart] = [oldEnd, nowEnd];
    }
  });
  return blocks;
}

/** The index pairs of lines that occur exactly once on each side, and in the same order. */
function anchors(before: string[], after: string[]): (readonly [number, number])[] {
  const [inBefore, inAfter] = [uniqueLines(before), uniqueLines(after)];
  const found: (readonly [number, number])[] = [];
  for (const [line, index] of inBefore) {
    const other = inAfter.get(line) ?? -1;
    if (index >= 0 && other > (found.at(-1)?.[1] ?? -1)) found.push([index, other]);
  }
  return found;
}

/** Each line's index, or -1 where it repeats. */
function uniqueLines(lines: string[]): Map<string, number> {
  const indexes = new Map<string, number>();
  for (const [index, line] of lines.entries()) indexes.set(line, indexes.has(line) ? -1 : index);
  return indexes;
}
