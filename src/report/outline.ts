// The content of a report, in order. Text, Markdown and HTML differ only in how they draw it.
import { stringifyExactJson } from '../core/data/exact-json.js';
import { formatRef } from '../core/model/object.js';
import type {
  Cause,
  FieldChange,
  ObjectAction,
  ObjectPlan,
  Plan,
  PlanCluster,
  ReleasePlan,
} from '../core/model/plan.js';
import { formatRelease } from '../core/model/release.js';
import { formatLocation } from '../core/problem.js';
import { type Hunk, type HunkOptions, hunkOf } from './hunks.js';
import { condense, type SharedProblem } from './problem.js';
import {
  changeNote,
  count,
  describeHook,
  describeTransition,
  describeValueChange,
  fitsInline,
  type Note,
  objectNotes,
  reasonsOf,
  summaryOf,
  titleOf,
  UNVERIFIED,
} from './words.js';

const MIN_REPEATS_TO_FOLD = 3;
const MAX_VALUES_LISTED = 10;

export interface Outline {
  title: string;
  headline: Note;
  counts: Note[];
  /** Explains `-` and `+`, in a view where they do not have their usual meaning. */
  legend?: string;
  /** Every change that deletes something. */
  dangers: { action: ObjectAction | 'uninstall'; subject: string; where: string; losesData: boolean }[];
  problems: SharedProblem[];
  clusters: ClusterOutline[];
}

export interface ClusterOutline extends PlanCluster {
  /** The releases that have something to show. */
  releases: ReleaseOutline[];
  all: ReleasePlan[];
}

export interface ReleaseOutline {
  plan: ReleasePlan;
  name: string;
  /** The release's action, as this view words it. */
  verb: string;
  reasons: string[];
  values: { text: string; location: string }[];
  folds: Fold[];
  objects: ObjectOutline[];
  hooks: string[];
  kept: string[];
}

/** One change that many objects share. */
export interface Fold {
  text: string;
  cause: Cause;
  note?: Note;
  objects: string[];
  /** The change is to a label or an annotation, so the text form does not list the objects. */
  isMetadata: boolean;
}

export interface ObjectOutline {
  plan: ObjectPlan;
  name: string;
  /** What apply would do; in the drift view, what was done by hand. */
  action: ObjectAction;
  notes: Note[];
  hunks: Hunk[];
}

export function outlineOf(plan: Plan, options: HunkOptions): Outline {
  const { view } = options;
  const servers = new Map(plan.clusters.map(({ context, server }) => [context, server]));
  const contexts = new Set([...servers.keys(), ...plan.releases.map(({ context }) => context)]);
  const clusters = [...contexts].map((context) => {
    const all = plan.releases.filter((release) => release.context === context);
    const shown = all.filter(({ action, objects, hooks }) => action !== 'none' || objects.length + hooks.length > 0);
    return {
      context,
      server: servers.get(context) ?? '',
      all,
      releases: shown.map((each) => outlineRelease(each, options)),
    };
  });
  const hasDrift = view === 'drift' && clusters.some(({ releases }) => releases.length > 0);
  return {
    title: titleOf(plan, view),
    ...summaryOf(plan, view),
    legend: hasDrift ? '- is what was last applied, + is what the cluster has now' : undefined,
    dangers: view === 'drift' ? [] : dangersOf(plan.releases, contexts.size > 1),
    problems: condense(
      plan.problems.map((problem) => (contexts.size > 1 ? problem : { ...problem, context: undefined })),
    ),
    clusters,
  };
}

function dangersOf(releases: ReleasePlan[], nameCluster: boolean): Outline['dangers'] {
  const dangers = releases.flatMap((release): Outline['dangers'] => {
    const name = formatRelease(release);
    const onCluster = nameCluster ? ` on ${release.context}` : '';
    const isUninstall = release.action === 'uninstall';
    const objects = release.objects
      .filter(({ action, losesData }) => losesData || (!isUninstall && (action === 'delete' || action === 'replace')))
      .map((object) => ({
        action: object.action,
        subject: formatRef(object),
        where: `of release ${name}${onCluster}`,
        losesData: object.losesData === true,
      }));
    const where = `with ${count(release.objects.length, 'object')}${onCluster}`;
    return isUninstall ? [{ action: 'uninstall', subject: name, where, losesData: false }, ...objects] : objects;
  });
  return dangers.toSorted((a, b) => Number(b.losesData) - Number(a.losesData));
}

export function outlineRelease(plan: ReleasePlan, options: HunkOptions): ReleaseOutline {
  const { view, full } = options;
  const isDrift = view === 'drift';
  const { folds, folded } = foldRepeats(full || isDrift ? [] : plan.objects);
  // With read-only rights, or a namespace that does not exist yet, this note is shown once and not for every object.
  const unverified = plan.objects.filter(({ verification }) => verification === 'unavailable').length;
  const isUnverified = unverified > 1 && (unverified === plan.objects.length || plan.action === 'install');
  const share = unverified < plan.objects.length ? `${unverified} of ${plan.objects.length} objects ` : '';
  const objects = plan.objects
    .map((object) => ({
      plan: object,
      name: formatRef(object),
      action: isDrift ? (object.action === 'create' ? ('delete' as const) : ('update' as const)) : object.action,
      notes: objectNotes(object, view).filter(({ text }) => !(isUnverified && text === UNVERIFIED)),
      hunks: object.changes.filter((change) => !folded.has(change)).map((change) => hunkOf(change, options)),
    }))
    .filter(({ plan: { changes }, notes, hunks }) => changes.length === 0 || notes.length + hunks.length > 0);

  const changed = plan.values ?? [];
  const values = (full ? changed : changed.slice(0, MAX_VALUES_LISTED)).map((value) => ({
    text: `${value.path}: ${describeValueChange(value)}`,
    location: formatLocation(value),
  }));
  if (values.length < changed.length)
    values.push({ text: `… and ${changed.length - values.length} more`, location: '' });
  return {
    plan,
    name: formatRelease(plan),
    verb: isDrift ? 'drifted' : plan.action === 'none' ? 'unchanged' : plan.action,
    reasons: isDrift ? [] : [...reasonsOf(plan), ...(isUnverified ? [share + UNVERIFIED] : [])],
    values,
    folds,
    objects,
    hooks: plan.hooks.map(describeHook),
    kept: (plan.kept ?? []).map((ref) => `${formatRef(ref)}: ${ref.reason}`),
  };
}

function foldRepeats(objects: ObjectPlan[]): { folds: Fold[]; folded: Set<FieldChange> } {
  const repeats = new Map<string, { first: FieldChange; changes: FieldChange[]; objects: string[] }>();
  for (const object of objects) {
    for (const change of object.changes) {
      const { path, before, after, cause, manager, sensitive, unknown } = change;
      // Two masked changes can look the same although their values differ.
      if (sensitive || unknown || !fitsInline(before) || !fitsInline(after)) continue;
      const key = stringifyExactJson({ path, before, after, cause, manager });
      const repeat = repeats.get(key) ?? { first: change, changes: [], objects: [] };
      repeat.changes.push(change);
      repeat.objects.push(formatRef(object));
      repeats.set(key, repeat);
    }
  }
  const frequent = [...repeats.values()].filter(({ changes }) => changes.length >= MIN_REPEATS_TO_FOLD);
  const folds = frequent.map(({ first, objects: names }) => ({
    text: `${first.path}: ${describeTransition(first.before, first.after)}`,
    cause: first.cause,
    note: changeNote({ ...first, time: undefined }, 'plan'),
    objects: names,
    isMetadata: /(?:^|\.)metadata\.(?:labels|annotations)/.test(first.path),
  }));
  return { folds, folded: new Set(frequent.flatMap(({ changes }) => changes)) };
}
