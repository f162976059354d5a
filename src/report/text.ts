import type { ClusterOutline, Outline, ReleaseOutline } from './outline.js';
import { createPalette, type Palette } from './palette.js';
import { printableLine as line } from './printable.js';
import { formatProblem } from './problem.js';
import { releaseLines } from './release-lines.js';
import { ACTIONS } from './words.js';

/**
 * A longer plan repeats its summary at the end, since the first one has scrolled away when the user is asked to
 * confirm.
 */
const SCREEN_LINES = 30;

interface TextOptions {
  color: boolean;
  full: boolean;
  summaryOnly: boolean;
}

export function formatText(outline: Outline, { color, full, summaryOnly }: TextOptions): string {
  const { title, clusters, legend, problems } = outline;
  const paint = createPalette(color);
  const summary = summaryLine(outline, paint);
  const releases = (cluster: ClusterOutline) =>
    summaryOnly
      ? [cluster.releases.map((release) => releaseHeading(release, paint))]
      : cluster.releases.map((release) => releaseParagraph(release, paint, full));
  const paragraphs = [
    [
      paint.strong(line(title)),
      ...clusters.map(
        ({ context, server }) => `Cluster ${paint.strong(line(context))} ${paint.quiet(`(${line(server)})`)}`,
      ),
      summary,
      ...(legend ? [paint.quiet(legend)] : []),
    ],
    dangerLines(outline, paint),
    problems.map((problem) => formatProblem(problem, { color })),
    ...clusters.flatMap((cluster) => [
      clusters.length > 1 ? [clusterHeading(cluster, paint)] : [],
      ...releases(cluster),
    ]),
  ].filter((lines) => lines.length > 0);
  if (paragraphs.flat().length + paragraphs.length > SCREEN_LINES) paragraphs.push([summary]);
  return `${paragraphs.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

export function formatReleaseText(release: ReleaseOutline, { color, full }: Omit<TextOptions, 'summaryOnly'>): string {
  return `${releaseParagraph(release, createPalette(color), full).join('\n')}\n`;
}

function releaseParagraph(release: ReleaseOutline, paint: Palette, full: boolean): string[] {
  const body = releaseLines(release, { paint, full, indent: '    ' });
  return [releaseHeading(release, paint), ...body.map((text) => text && `  ${text}`)];
}

function summaryLine({ headline, counts }: Outline, paint: Palette): string {
  const numbers = counts.map(({ text, tone }) => paint[tone](text)).join(', ');
  return paint.strong(paint[headline.tone](headline.text)) + (numbers && `. Objects: ${numbers}`);
}

function dangerLines({ dangers }: Outline, paint: Palette): string[] {
  if (dangers.length === 0) return [];
  return [
    paint.remove(paint.strong('Destructive changes')),
    ...dangers.map(({ action, subject, where, losesData }) => {
      const warning = losesData ? `  ${paint.remove(paint.strong('LOSES DATA'))}` : '';
      return `  ${paint.remove(`${action.padEnd(9)} ${line(subject)}`)} ${paint.quiet(line(where))}${warning}`;
    }),
  ];
}

function clusterHeading({ context, releases }: ClusterOutline, paint: Palette): string {
  return paint.strong(`── Cluster ${line(context)}${releases.length === 0 ? ': no changes' : ''} `.padEnd(72, '─'));
}

function releaseHeading({ plan, name, verb, reasons }: ReleaseOutline, paint: Palette): string {
  const why = reasons.length > 0 ? `: ${line(reasons.join(', '))}` : '';
  return `${paint.strong(line(name))}  ${paint.strong(paint[ACTIONS[plan.action].tone](verb))}${why}`;
}
