import { KeelsonError } from '../core/errors.js';
import { isJsonObject, type Json, jsonEqual } from '../core/json.js';
import { formatRef, objectKey } from '../core/object.js';
import type { Plan } from '../core/plan.js';
import { formatRelease } from '../core/release.js';
import type { SecretSet } from '../mask/secret-set.js';
import { freshValuesOf } from './fresh-values.js';
import { digestChanges } from './plan-digest.js';
import type { PlannedRelease } from './plan-release.js';
import { parseSavedPlan, type SavedPlan } from './saved-plan.js';

type SavedRelease = SavedPlan['releases'][number];
type SavedObject = SavedRelease['objects'][number];
type SavedChange = SavedObject['changes'][number];

/** Whether a value of the saved plan still holds. */
type Matcher = (saved: Json | undefined, now: Json | undefined) => boolean;

export interface CurrentPlan {
  /** Unmasked. */
  plan: Plan;
  releases: PlannedRelease[];
  secrets: SecretSet;
}

/** Throws, saying what differs, unless the plan that was just made is the one that was reviewed. */
export async function checkReviewed(reviewed: unknown, current: CurrentPlan, masked: Plan): Promise<void> {
  const saved = parseSavedPlan(reviewed);
  const matches = matcherFor(current);
  const compareWith = (plan: Plan) => comparePlans(saved, parseSavedPlan(plan), matches);
  // The saved plan may have been made with --show-secrets.
  const shown = compareWith(masked);
  const differences = shown.length > 0 && compareWith(current.plan).length > 0 ? shown : [];
  if (differences.length === 0 && !(await sameDigest(saved, current.releases))) {
    differences.push('something that the plan does not show differs: a secret, or the content of a hook');
  }
  if (differences.length === 0) return;
  throw new KeelsonError('plan-outdated', 'the saved plan no longer holds, so nothing was written', {
    hint: 'make the plan again and have it reviewed',
    problems: differences.map((message) => ({ severity: 'error', code: 'plan-differs', message })),
  });
}

async function sameDigest({ secretDigest }: SavedPlan, releases: PlannedRelease[]): Promise<boolean> {
  if (!secretDigest) return releases.every(({ work }) => work.action === 'none');
  return (await digestChanges(releases, secretDigest.salt)).digest === secretDigest.digest;
}

/** A text with a freshly generated part matches any other; the digest holds the rest of it. */
function matcherFor({ releases, secrets }: CurrentPlan): Matcher {
  const texts = releases.flatMap((release) => [...freshValuesOf(release).keys()]);
  const fresh = new Set(texts.flatMap((text) => [text, secrets.maskText(text)]));
  const matches: Matcher = (saved, now) => {
    if (typeof now === 'string' && fresh.has(now)) return typeof saved === 'string';
    if (Array.isArray(saved) && Array.isArray(now)) {
      return saved.length === now.length && saved.every((item, index) => matches(item, now[index]));
    }
    if (!isJsonObject(saved) || !isJsonObject(now)) return jsonEqual(saved, now);
    return [...new Set([...Object.keys(saved), ...Object.keys(now)])].every((key) => matches(saved[key], now[key]));
  };
  return matches;
}

function comparePlans(saved: SavedPlan, now: SavedPlan, matches: Matcher): string[] {
  const whatFor = ({ stack, environment, clusters }: SavedPlan) =>
    `${stack === undefined ? '' : `the stack "${stack}" in `}the environment "${environment}" on ${clusters.map(({ server }) => server).join(', ')}`;
  if (whatFor(saved) !== whatFor(now)) return [`it was made for ${whatFor(saved)}, not for ${whatFor(now)}`];

  // Two machines may have different names for one cluster.
  const changing = ({ releases, clusters }: SavedPlan) =>
    keyed(
      releases.filter(({ action }) => action !== 'none'),
      (release) => `${clusters.findIndex(({ context }) => context === release.context)}/${formatRelease(release)}`,
    );
  return pairs(changing(saved), changing(now)).flatMap(([before, after, release]) => {
    const name = now.clusters.length > 1 ? `${formatRelease(release)} in "${release.context}"` : formatRelease(release);
    return compareReleases(before, after, matches).map((difference) => `${name}: ${difference}`);
  });
}

function compareReleases(saved: SavedRelease | undefined, now: SavedRelease | undefined, matches: Matcher): string[] {
  const objects = (release?: SavedRelease) => keyed(release?.objects ?? [], objectKey);
  const ofObjects = pairs(objects(saved), objects(now)).flatMap(([before, after, object]) =>
    compareObjects(before, after, matches).map((difference) => `${formatRef(object)}: ${difference}`),
  );
  if (!saved || !now || saved.action !== now.action) return [otherAction(saved, now), ...(now ? ofObjects : [])];
  return [
    ...(jsonEqual(saved.chart, now.chart)
      ? []
      : [`the chart goes from ${now.chart?.before} to ${now.chart?.after} now`]),
    ...(matches(saved.hooks, now.hooks) ? [] : ['other hooks would run']),
    ...compareChanges(saved.values ?? [], now.values ?? [], matches).map((difference) => `the value ${difference}`),
    ...ofObjects,
  ];
}

function compareObjects(saved: SavedObject | undefined, now: SavedObject | undefined, matches: Matcher): string[] {
  if (!saved || !now || saved.action !== now.action) return [otherAction(saved, now)];
  if (!matches(saved.body, now.body)) return ['the new object differs'];
  // Only a dry run shows the server's defaults, so with one on a single side just the hand edits can be compared here.
  const alike = (saved.verification === 'unavailable') === (now.verification === 'unavailable');
  const comparable = ({ changes }: SavedObject) => changes.filter(({ cause }) => alike || cause === 'drift');
  return compareChanges(comparable(saved), comparable(now), alike ? matches : () => true);
}

function compareChanges(saved: SavedChange[], now: SavedChange[], matches: Matcher): string[] {
  const byPath = (changes: SavedChange[]) => keyed(changes, ({ path }) => path);
  return pairs(byPath(saved), byPath(now)).flatMap(([before, after, { path }]) => {
    if (!before) return [`${path} changes too`];
    if (!after) return [`${path} no longer changes`];
    if (!matches(before.before, after.before)) return [`${path} has another value now than the plan started from`];
    return matches(before.after, after.after) ? [] : [`${path} would get another value`];
  });
}

function otherAction(saved: { action: string } | undefined, now: { action: string } | undefined): string {
  return `the plan said ${saved?.action ?? 'no change'}, and now it is ${now?.action ?? 'no change'}`;
}

function keyed<T>(items: T[], keyOf: (item: T) => string): Map<string, T> {
  return new Map(items.map((item) => [keyOf(item), item]));
}

/** Each key's entry on either side, and whichever of the two is there. */
function pairs<T>(saved: Map<string, T>, now: Map<string, T>): [T | undefined, T | undefined, T][] {
  return [...new Map([...saved, ...now])].map(([key, either]) => [saved.get(key), now.get(key), either]);
}
