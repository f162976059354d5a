/** `path` is Go's `filepath.Match`; `files` is the dialect of `.Files.Glob`, which adds `**` and `{a,b}`. */
type GlobDialect = 'path' | 'files';

type Part = { test: (char: string) => boolean; repeats: boolean } | { choices: Part[][] };

const SPECIAL = /[*?[{\\]/;

/** Each level takes room on the stack. */
const MAX_BRACE_DEPTH = 100;

const notSlash = (char: string) => char !== '/';

/**
 * A matcher for a pattern, or `undefined` if the pattern is malformed. The matcher tracks all possible matches at once,
 * so no pattern can make it slow by backtracking.
 */
export function compileGlob(pattern: string, dialect: GlobDialect): ((name: string) => boolean) | undefined {
  const parts = parseSequence([...pattern].reverse(), dialect, 0);
  if (!parts) return undefined;
  // Every rule of a .helmignore is tried on every file. Comparing the literal start and end of the pattern first
  // rejects nearly all files cheaply.
  const [start = '', ...others] = pattern.split(SPECIAL);
  const end = /[[{]/.test(pattern) ? '' : (others.at(-1) ?? '');
  return (name) => {
    if (!name.startsWith(start) || !name.endsWith(end)) return false;
    const chars = [...name];
    return advance(parts, chars, new Set([0])).has(chars.length);
  };
}

function advance(parts: Part[], chars: string[], starts: Set<number>): Set<number> {
  let positions = starts;
  for (const part of parts) {
    const from = positions;
    if ('choices' in part) {
      positions = new Set(part.choices.flatMap((choice) => [...advance(choice, chars, from)]));
      continue;
    }
    positions = part.repeats ? new Set(from) : new Set();
    for (const at of part.repeats ? positions : from) {
      const char = chars[at];
      if (char !== undefined && part.test(char)) positions.add(at + 1);
    }
    if (positions.size === 0) break;
  }
  return positions;
}

/** `rest` holds the unread characters, last first. */
function parseSequence(rest: string[], dialect: GlobDialect, depth: number): Part[] | undefined {
  const parts: Part[] = [];
  while (rest.length > 0 && !(depth > 0 && ',}'.includes(rest.at(-1) ?? ''))) {
    const part = parsePart(rest, dialect, depth);
    if (!part) return undefined;
    parts.push(part);
  }
  return parts;
}

function parsePart(rest: string[], dialect: GlobDialect, depth: number): Part | undefined {
  const char = rest.pop();
  if (char === '?') return { test: notSlash, repeats: false };
  if (char === '[') return parseClass(rest, dialect);
  if (char === '*') {
    const deep = dialect === 'files' && rest.at(-1) === '*' && rest.pop();
    return { test: deep ? () => true : notSlash, repeats: true };
  }
  if (char === '{' && dialect === 'files') {
    const choices: Part[][] = [];
    do {
      const choice = depth < MAX_BRACE_DEPTH && parseSequence(rest, dialect, depth + 1);
      if (!choice) return undefined;
      choices.push(choice);
    } while (rest.pop() === ',');
    return { choices };
  }
  const literal = char === '\\' ? rest.pop() : char;
  return literal === undefined ? undefined : { test: (other) => other === literal, repeats: false };
}

function parseClass(rest: string[], dialect: GlobDialect): Part | undefined {
  const negated = rest.at(-1) === (dialect === 'path' ? '^' : '!') && rest.pop() !== undefined;
  const member = () => {
    const char = rest.pop();
    if (char === ']' || (char === '-' && dialect === 'path')) return undefined;
    return char === '\\' ? rest.pop() : char;
  };
  const ranges: [string, string][] = [];
  do {
    const low = member();
    const high = rest.at(-1) === '-' && rest.pop() ? member() : low;
    if (low === undefined || high === undefined) return undefined;
    ranges.push([low, high]);
  } while (rest.at(-1) !== ']');
  rest.pop();
  return { test: (char) => ranges.some(([low, high]) => low <= char && char <= high) !== negated, repeats: false };
}
