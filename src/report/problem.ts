import { formatLocation, type Problem } from '../core/problem.js';
import { createPalette } from './palette.js';
import { printable, printableLine } from './printable.js';
import type { Tone } from './words.js';

export const SEVERITY_TONES: Record<Problem['severity'], Tone> = {
  error: 'remove',
  warning: 'change',
  notice: 'quiet',
};

/** Where a problem is, as far as its message does not say so itself. */
export function placeOf(problem: Problem): string {
  const { message, release, context, object, path } = problem;
  const isNew = (part: string | undefined) => part && !message.includes(part);
  const subjects = [formatLocation(problem), object, path].filter(isNew);
  return [...subjects, release && `release ${release}`, context && `cluster ${context}`].filter(Boolean).join(', ');
}

/** A problem for a terminal: what, where, and the way out. It does not end in a line break. */
export function formatProblem(problem: Problem, { color = false }: { color?: boolean } = {}): string {
  const { severity, code, message, hint } = problem;
  const paint = createPalette(color);
  const indented = (text: string) => printable(text).trimEnd().replaceAll('\n', '\n    ');
  const [first, ...rest] = indented(message).split('\n');
  const place = printableLine(placeOf(problem));
  return [
    `${paint[SEVERITY_TONES[severity]](paint.strong(`${severity}:`))} ${first} ${paint.quiet(`[${printableLine(code)}]`)}`,
    ...rest,
    ...(place ? [`  ${paint.quiet('at:')} ${place}`] : []),
    ...(hint ? [`  ${paint.path('hint:')} ${indented(hint)}`] : []),
  ].join('\n');
}
