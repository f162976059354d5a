// Strings of several lines, for the quick reader. `undefined` says that the full reader is needed.

const LINE_BREAKS = /(?<! ) *\n(?: *\n)* */g;
const SPACE = 0x20;

/** Joins the lines of a quoted or unquoted scalar, each of which must be indented more than `parent`. */
export function foldLines(text: string, parent: number): string | undefined {
  if (!text.includes('\n')) return text;
  let isUsual = !text.includes('\t');
  const folded = text.replace(LINE_BREAKS, (gap) => {
    isUsual &&= gap.length - gap.lastIndexOf('\n') - 1 > parent;
    return gap.replaceAll(' ', '').slice(1) || ' ';
  });
  return isUsual ? folded : undefined;
}

interface BlockHeader {
  /** `|` or `>`. */
  style: string;
  /** `-`, `+` or nothing. */
  chomping: string;
  parent: number;
}

/** Reads from the line below the header. `end` is the start of the first line that is not the scalar's. */
export function readBlockScalar(
  text: string,
  start: number,
  { style, chomping, parent }: BlockHeader,
): { value: string; end: number } | undefined {
  const indent = spacesAt(text, start, Number.POSITIVE_INFINITY);
  if (indent <= parent || /\s/.test(text.charAt(start + indent) || ' ')) return undefined;
  const lines: string[] = [];
  let end = start;
  while (end < text.length) {
    const content = end + spacesAt(text, end, indent);
    const lineEnd = text.indexOf('\n', content);
    if (content - end < indent && content < lineEnd) break;
    lines.push(text.slice(content, lineEnd));
    end = lineEnd + 1;
  }
  const lineCount = lines.length;
  while (lines.at(-1) === '') lines.pop();
  const body = style === '|' ? lines.join('\n') : foldBlock(lines);
  if (body === undefined) return undefined;
  const breaks = chomping === '-' ? 0 : chomping === '+' ? 1 + lineCount - lines.length : 1;
  return { value: body + '\n'.repeat(breaks), end };
}

function foldBlock(lines: string[]): string | undefined {
  // Lines that are indented further keep their breaks.
  if (lines.some((line) => /^\s/.test(line))) return undefined;
  return lines.join('\n').replace(/\n+/g, (breaks) => breaks.slice(1) || ' ');
}

function spacesAt(text: string, at: number, most: number): number {
  let count = 0;
  while (count < most && text.charCodeAt(at + count) === SPACE) count++;
  return count;
}
