import { addToGroup } from '../../core/collections.js';

const COMPARED_LINES = 8;

/**
 * Maps a line of a template's output to the template line that most likely produced it: the one with the same key and
 * the most equal lines around it. Text that an action produced maps to that action. Lines count from 1.
 */
export function sourceLineFinder(template: string, output: string): (line: number) => number {
  if (template === output) return (line) => line;
  let index: ReturnType<typeof buildIndex> | undefined;

  return (line) => {
    index ??= buildIndex(template, output);
    const { source, made, byKey, madeKeys } = index;
    for (let at = line - 1; at >= 0; at--) {
      let best: { line: number; score: number } | undefined;
      const key = keyOf(made[at] ?? '');
      const candidates =
        byKey.get(key) ?? madeKeys.filter(({ start }) => key.startsWith(start)).map(({ number }) => number);
      for (const candidate of candidates) {
        const score =
          similarity(source, candidate, made, at) - Math.abs(candidate - at) / (source.length + made.length);
        if (!best || score > best.score) best = { line: candidate + 1, score };
      }
      if (!best) continue;
      if (at === line - 1) return best.line;
      const from = best.line - 1;
      const action = source.findIndex((text, number) => number >= from && text.includes('{{'));
      return action === -1 ? best.line : action + 1;
    }
    return source.findIndex((text) => text.includes('{{')) + 1 || 1;
  };
}

function buildIndex(template: string, output: string) {
  const source = template.split('\n');
  const byKey = new Map<string, number[]>();
  for (const [number, text] of source.entries()) {
    const key = keyOf(text);
    if (key.trim() !== '') addToGroup(byKey, key, number);
  }
  // A key that contains an action, such as `app-{{ . }}:`, is matched by the text before the action.
  const madeKeys = source.flatMap((text, number) => {
    const [start = '', action] = keyOf(text).split('{{');
    return action !== undefined && /\w/.test(start) ? { start, number } : [];
  });
  return { source, made: output.split('\n'), byKey, madeKeys };
}

/** A line up to its first colon, with its indentation. */
function keyOf(line: string): string {
  return line.slice(0, line.indexOf(':') + 1) || line.trimEnd();
}

function similarity(source: string[], from: number, made: string[], at: number): number {
  let score = source[from] === made[at] ? COMPARED_LINES : 0;
  for (let step = 1; step <= COMPARED_LINES; step++) {
    if (source[from - step] === made[at - step]) score += 1 / step;
    if (source[from + step] === made[at + step]) score += 1 / step;
  }
  return score;
}
