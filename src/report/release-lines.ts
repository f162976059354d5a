// One release as lines of text. The first column holds the sign, so the same lines serve as a Markdown `diff` block.
import { type Hunk, type Row, yamlLines } from './hunks.js';
import type { Fold, ObjectOutline, ReleaseOutline } from './outline.js';
import type { Palette } from './palette.js';
import { printableLine as line } from './printable.js';
import { ACTIONS, type Note } from './words.js';

export function releaseLines(release: ReleaseOutline, paint: Palette, full: boolean): string[] {
  const section = (label: string, entries: string[]) =>
    entries.map((entry, index) => `  ${index === 0 ? paint.quiet(label.padEnd(7)) : ' '.repeat(7)} ${entry}`);
  const values = release.values.map(
    ({ text, location }) => line(text) + paint.quiet(location && `  ${line(location)}`),
  );
  return [
    ...section('values:', values),
    ...release.folds.flatMap((fold) => foldLines(fold, paint)),
    ...release.objects.flatMap((object) => objectLines(object, paint, full)),
    ...section('hooks:', release.hooks.map(line)),
    ...section('kept:', release.kept.map(line)),
  ];
}

function foldLines({ text, note, objects, isMetadata }: Fold, paint: Palette): string[] {
  const head = `${paint.change('~')} ${paint.strong(`${objects.length} objects`)}  ${line(text)}${comment(note, paint)}`;
  return isMetadata ? [head] : [head, `    ${paint.quiet(line(objects.join(', ')))}`];
}

function objectLines({ plan, name, action, notes, hunks }: ObjectOutline, paint: Palette, full: boolean): string[] {
  const { sign, tone } = ACTIONS[action];
  const remarks = notes.map((note) => paint[note.tone](line(note.text))).join(', ');
  const body = full && action === 'create' && plan.body ? yamlLines(plan.body) : [];
  return [
    `${paint[tone](`${sign} ${hunks.length + body.length > 0 ? paint.strong(line(name)) : line(name)}`)}${remarks && `  (${remarks})`}`,
    ...body.map((text) => paint.add(`+     ${line(text)}`)),
    ...hunks.flatMap((hunk, index) => [
      ...(hunk.parent && hunk.parent !== hunks[index - 1]?.parent
        ? [`    ${paint.path(`${line(hunk.parent)}:`)}`]
        : []),
      ...hunkLines(hunk, paint),
    ]),
  ];
}

function hunkLines({ parent, rows, note }: Hunk, paint: Palette): string[] {
  const indent = parent ? '     ' : '   ';
  return rows.map((row, index) => rowLine(row, indent, paint) + (index === 0 ? comment(note, paint) : ''));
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
