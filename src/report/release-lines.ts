// One release as lines of text, for the terminal and for a Markdown `diff` block.
import { type Hunk, type Row, yamlLines } from './hunks.js';
import type { Fold, ObjectOutline, ReleaseOutline } from './outline.js';
import type { Palette } from './palette.js';
import { printableLine as line } from './printable.js';
import { ACTIONS, type Note } from './words.js';

const MAX_VALUE_COLUMN = 70;

interface LineStyle {
  paint: Palette;
  full: boolean;
  /** Indents the `+` or `-` of a field below that of its object. A `diff` block needs both in the first column. */
  indent: string;
}

export function releaseLines(release: ReleaseOutline, style: LineStyle): string[] {
  const { paint } = style;
  const section = (label: string, entries: string[]) =>
    entries.map((entry, index) => `${index === 0 ? paint.quiet(label.padEnd(7)) : ' '.repeat(7)} ${entry}`);
  const width = release.values
    .map(({ text }) => line(text).length)
    .reduce((most, length) => (length > MAX_VALUE_COLUMN ? most : Math.max(most, length)), 0);
  const values = release.values.map(({ text, location }) =>
    location ? `${line(text).padEnd(width)}  ${paint.quiet(line(location))}` : line(text),
  );
  const entries = [
    ...release.folds.map((fold) => foldLines(fold, paint)),
    ...release.objects.map((object) => objectLines(object, style)),
  ];
  const paragraphs = [
    section('values:', values),
    // There is a blank line between two objects, unless both take only one line.
    entries.flatMap((lines, index) =>
      index > 0 && lines.length + (entries[index - 1]?.length ?? 0) > 2 ? ['', ...lines] : lines,
    ),
    [...section('hooks:', release.hooks.map(line)), ...section('kept:', release.kept.map(line))],
  ];
  return paragraphs.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

function foldLines({ text, note, objects, isMetadata }: Fold, paint: Palette): string[] {
  const head = `${paint.change(`~ ${paint.strong(`${objects.length} objects`)}`)}  ${line(text)}${comment(note, paint)}`;
  return isMetadata ? [head] : [head, `    ${paint.quiet(line(objects.join(', ')))}`];
}

function objectLines(
  { plan, name, action, notes, hunks }: ObjectOutline,
  { paint, full, indent }: LineStyle,
): string[] {
  const { sign, tone } = ACTIONS[action];
  const body = full && action === 'create' && plan.body ? yamlLines(plan.body) : [];
  const details = [
    ...body.map((text) => paint.add(`+ ${line(text)}`)),
    ...hunks.flatMap((hunk, index) => hunkLines(hunk, hunk.parent === hunks[index - 1]?.parent, paint)),
  ];
  const title = paint[tone](`${sign} ${details.length > 0 ? paint.strong(line(name)) : line(name)}`);
  const remarks = notes.map((note) => paint[note.tone](line(note.text))).join(', ');
  return [title + (remarks && `  (${remarks})`), ...details.map((text) => indent + text)];
}

function hunkLines({ parent, rows, note }: Hunk, isParentShown: boolean, paint: Palette): string[] {
  return [
    ...(parent && !isParentShown ? [`  ${paint.path(`${line(parent)}:`)}`] : []),
    ...rows.map((row, index) => rowLine(row, parent ? '   ' : ' ', paint) + (index === 0 ? comment(note, paint) : '')),
  ];
}

function rowLine({ kind, parts: [start, changed, end] }: Row, indent: string, paint: Palette): string {
  const text = indent + line(start) + paint.marked(line(changed)) + line(end);
  if (kind === 'added') return paint.add(`+${text}`);
  if (kind === 'removed') return paint.remove(`-${text}`);
  return kind === 'gap' ? paint.quiet(` ${text}`) : ` ${text}`;
}

function comment(note: Note | undefined, paint: Palette): string {
  return note ? `  ${paint[note.tone](`# ${line(note.text)}`)}` : '';
}
