// Text from a cluster or a chart appears only inside code, where neither markup nor an @mention takes effect.

import { truncate } from '../core/text/truncate.js';
import type { Outline, ReleaseOutline } from './outline.js';
import { createPalette } from './palette.js';
import { escapeHtml, printableLine } from './printable.js';
import { formatProblem } from './problem.js';
import { releaseLines } from './release-lines.js';
import { count } from './words.js';

/** GitHub's limit for a comment. */
export const MAX_MARKDOWN_LENGTH = 65_536;

const MAX_LINE_LENGTH = 500;
/** The limit for each list at the top, so that one long list leaves room for the rest. */
const MAX_LIST_LENGTH = 14_000;
/** The room for the fences of a code block, and for the note about lines that are left out. */
const BLOCK_OVERHEAD = 60;
const CLOSING_NOTE_ROOM = 400;

interface Section {
  opening: string;
  lines: string[];
}

export function formatMarkdown(
  outline: Outline,
  { full, summaryOnly }: { full: boolean; summaryOnly: boolean },
): string {
  const omitted = { lines: 0, releases: 0, shortened: 0 };
  const shorten = (line: string) => {
    if (line.length > MAX_LINE_LENGTH) omitted.shortened++;
    return truncate(line, MAX_LINE_LENGTH);
  };
  const block = (language: string, lines: string[], room: number) => {
    const fence = fenceFor(lines);
    const shown = takeWithin(lines, room - BLOCK_OVERHEAD - 2 * fence.length);
    const left = lines.length - shown.length;
    omitted.lines += left;
    const fenced = shown.length > 0 ? `${fence}${language}\n${shown.join('\n')}\n${fence}\n\n` : '';
    return fenced + (left > 0 ? `_${count(left, 'line')} left out._\n\n` : '');
  };
  const list = (heading: string, language: string, lines: string[]) =>
    lines.length > 0 ? `#### ${heading}\n\n${block(language, lines.map(shorten), MAX_LIST_LENGTH)}` : '';

  const dangers = outline.dangers.map(({ action, subject, where, losesData }) =>
    printableLine(`- ${action.padEnd(9)} ${subject} ${where}${losesData ? '  LOSES DATA' : ''}`),
  );
  const problems = outline.problems.flatMap((problem) => formatProblem(problem).split('\n'));
  const top = heading(outline) + list('⚠️ Destructive changes', 'diff', dangers) + list('Problems', 'text', problems);

  const plain = createPalette(false);
  const sections = outline.clusters.flatMap(({ context, releases }) =>
    releases.map((release, index): Section => {
      const clusterHeading = index === 0 && outline.clusters.length > 1 ? `<h4>Cluster ${code(context)}</h4>\n\n` : '';
      const lines = summaryOnly ? [] : releaseLines(release, { paint: plain, full, indent: '' }).map(shorten);
      return { opening: clusterHeading + releaseOpening(release), lines };
    }),
  );
  const closing = '</details>\n\n';
  const frames = sections.map(({ opening }) => opening + closing + ' '.repeat(BLOCK_OVERHEAD));
  const room = MAX_MARKDOWN_LENGTH - CLOSING_NOTE_ROOM - top.length;
  const framed = takeWithin(frames, room);
  omitted.releases = sections.length - framed.length;

  const shown = sections.slice(0, framed.length);
  const needs = shown.map(({ lines }) => lengthOf(lines) + 2 * fenceFor(lines).length);
  const share = fairShare(needs, room - lengthOf(framed));
  const details = shown.map(({ opening, lines }) => opening + block('diff', lines, share + BLOCK_OVERHEAD) + closing);
  return `${(top + details.join('') + closingNote(omitted)).trimEnd()}\n`;
}

function heading({ title, headline, counts, clusters, legend }: Outline): string {
  const names = clusters.map(({ context, server }) => `${code(context)} (${code(server)})`);
  const named = takeWithin(names, MAX_LIST_LENGTH / 4);
  const more = named.length < names.length ? ` and ${names.length - named.length} more` : '';
  const numbers = counts.length > 0 ? `. Objects: ${counts.map(({ text }) => text).join(', ')}` : '';
  return [
    `<h3>${/^[\w ,.-]{1,200}$/.test(title) ? title : code(title)}</h3>`,
    `**${headline.text}**${numbers}`,
    `<p>${names.length === 1 ? 'Cluster' : 'Clusters'} ${named.join(', ')}${more}</p>`,
    ...(legend ? [`<p>${legend}</p>`] : []),
    '',
  ].join('\n\n');
}

function releaseOpening({ plan, name, verb, reasons }: ReleaseOutline): string {
  const size = plan.objects.length > 0 ? `, ${count(plan.objects.length, 'object')}` : '';
  const why = reasons.map((reason) => (/^[a-z ]+$/.test(reason) ? reason : code(reason))).join(', ');
  return `<details><summary>${code(name)} <b>${verb}</b>${size}${why && `: ${why}`}</summary>\n\n`;
}

function closingNote({ lines, releases, shortened }: { lines: number; releases: number; shortened: number }): string {
  const parts = [
    releases > 0 && count(releases, 'changed release'),
    lines > 0 && count(lines, 'line'),
    shortened > 0 && `the ends of ${count(shortened, 'long line')}`,
  ].filter(Boolean);
  if (parts.length === 0) return '';
  return `> **Left out to fit a comment:** ${parts.join(', ')}. \`-o text\` and \`-o html\` show everything.\n`;
}

/** Use this only in a line that starts with an HTML block tag, because Markdown is not interpreted in such a line. */
function code(text: string): string {
  return `<code>${escapeHtml(printableLine(truncate(text, 200)))}</code>`;
}

function fenceFor(lines: string[]): string {
  const runs = lines.flatMap((line) => line.match(/`{3,}/g) ?? []);
  return '`'.repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), 3));
}

function lengthOf(lines: string[]): number {
  return lines.reduce((sum, line) => sum + line.length + 1, 0);
}

function takeWithin(lines: string[], room: number): string[] {
  let left = room;
  const end = lines.findIndex((line) => {
    left -= line.length + 1;
    return left < 0;
  });
  return end < 0 ? lines : lines.slice(0, end);
}

/** The most room that one release may take, so that small releases are shown whole and only the largest are cut. */
function fairShare(needs: number[], room: number): number {
  let left = room;
  for (const [index, need] of needs.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (needs.length - index));
    if (need > share) return share;
    left -= need;
  }
  return room;
}
