import { createHash } from 'node:crypto';
import type { ReleasePlan } from '../../core/model/plan.js';
import type { ClusterOutline, Outline } from '../outline.js';
import { placeOf, SEVERITY_TONES, type SharedProblem } from '../problem.js';
import { releaseGraph } from './graph.js';
import { html, Markup } from './markup.js';
import { badge, releaseCard } from './release.js';
import { SCRIPT } from './script.js';
import { STYLE } from './style.js';

/** A page that needs no other file. Its Content-Security-Policy allows only its own style and script. */
export function formatHtml(outline: Outline): string {
  const { title, headline, counts, legend, clusters, dangers, problems } = outline;
  const allow = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
  const policy = `default-src 'none'; style-src ${allow(STYLE)}; script-src ${allow(SCRIPT)}`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>${title}</title><style>${new Markup(STYLE)}</style></head>
<body><header><h1>${title}</h1>
  <p class="summary"><b class="${headline.tone}">${headline.text}</b> ${counts.map(badge)}</p>
  <p class="quiet">${clusters.map(({ context, server }) => `Cluster ${context} (${server})`).join(' · ')}</p>
  ${legend && html`<p class="quiet">${legend}</p>`}</header>
${dangers.length > 0 && dangerPanel(dangers)}
${problems.length > 0 && html`<section class="panel"><h2>Problems</h2>${problems.map(problemEntry)}</section>`}
${toolbar(clusters)}
<main>${clusters.map(clusterSection)}<p id="no-match" class="quiet" hidden>Nothing matches.</p></main>
<script>${new Markup(SCRIPT)}</script></body></html>
`.source;
}

function dangerPanel(dangers: Outline['dangers']): Markup {
  const entries = dangers.map(
    ({ action, subject, where, losesData }) => html`<div class="title"><span class="action remove">${action}</span>
      <b>${subject}</b> <span class="quiet">${where}</span> ${losesData && badge({ text: 'loses data', tone: 'remove' })}</div>`,
  );
  return html`<section class="panel dangers"><h2 class="remove">Destructive changes</h2>${entries}</section>`;
}

function problemEntry(problem: SharedProblem): Markup {
  const { severity, message, hint, code } = problem;
  return html`<div class="problem"><span class="action ${SEVERITY_TONES[severity]}">${severity}</span>
    <div><p>${message}  <small class="quiet">${[placeOf(problem), code].filter(Boolean).join(' · ')}</small></p>
    ${hint && html`<p><span class="quiet">Hint:</span> ${hint}</p>`}</div></div>`;
}

function toolbar(clusters: ClusterOutline[]): Markup | undefined {
  const releases = clusters.flatMap((cluster) => cluster.releases);
  if (releases.length === 0) return undefined;
  const actions = releases.flatMap(({ objects, folds }) => [
    ...folds.map(() => 'update'),
    ...objects.map(({ action }) => action),
  ]);
  const choices = (name: string, values: string[]) =>
    html`<fieldset><legend>${name}</legend>${values.map(
      (value) => html`<label><input type="checkbox" name="${name}" value="${value}">${value}</label>`,
    )}</fieldset>`;
  return html`<nav><input type="search" placeholder="Search names, paths and values" aria-label="Search">
    ${choices('action', [...new Set(actions)].sort())}${choices('cause', ['config', 'drift'])}</nav>`;
}

function clusterSection({ context, releases, all }: ClusterOutline, clusterIndex: number): Markup {
  const anchors = new Map(releases.map(({ plan }, index) => [plan, `release-${clusterIndex}-${index}`]));
  const anchorOf = (plan: ReleasePlan) => anchors.get(plan);
  return html`<section class="cluster"><h2>Cluster ${context}</h2>
    ${all.length > 0 && html`<figure>${releaseGraph(all, anchorOf)}</figure>`}
    ${releases.map((release) => releaseCard(release, anchorOf(release.plan) ?? ''))}</section>`;
}
