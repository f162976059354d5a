/** The fixed pieces that two renders of a text have in common. Something varies between each piece and the next. */
type Outline = string[];

const WORDS = /([\w+/=.$-]+)/;
const RUNS = /([A-Za-z0-9]+)/;

/** A run of letters and digits varies as a whole, so characters that are equal by chance do not count as fixed. */
export function outlineOf(text: string, other: string): Outline {
  const fixed: Outline = [];
  let open = '';
  for (const [ours, theirs] of pairUp(text, other, [/(\n)/, WORDS])) {
    if (ours === theirs) {
      open += ours;
      continue;
    }
    const [a, b] = [ours.split(RUNS), theirs.split(RUNS)];
    const room = Math.min(a.length, b.length);
    let [head, tail] = [0, 0];
    while (head < room && a[head] === b[head]) head++;
    while (head + tail < room && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
    fixed.push(open + a.slice(0, head).join(''));
    open = a.slice(a.length - tail).join('');
  }
  return [...fixed, open];
}

/** Splits both texts into matching pieces, at each separator that gives both the same number of pieces. */
function pairUp(a: string, b: string, [separator, ...finer]: RegExp[]): [string, string][] {
  if (a === b || !separator) return [[a, b]];
  const [ours, theirs] = [a.split(separator), b.split(separator)];
  if (ours.length !== theirs.length) return pairUp(a, b, finer);
  return ours.flatMap((piece, index) => pairUp(piece, theirs[index] ?? '', finer));
}

/** Whether a text is the fixed pieces with anything between them. */
export function fitsOutline(outline: Outline, text: string): boolean {
  const [first = '', ...middle] = outline;
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}
