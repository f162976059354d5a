// A chart may render an object only under `if not (lookup …)` of that same object. If keelson simply followed the
// chart, one apply would delete the object and the next would create it again.

import { stringifyExactJson } from '../../core/data/exact-json.js';
import { objectAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import type { KubeObject } from '../../core/model/object.js';
import type { ReleaseId, RenderedRelease } from '../../core/model/release.js';
import { isKind } from '../../objects/kinds.js';
import { ownerOf, sameRelease } from '../../objects/ownership.js';
import {
  entriesOf,
  keyInRelease,
  type ManifestEntry,
  markCreatedOnce,
  withEntries,
} from '../../plan/changes/created-once.js';
import type { Revision } from '../../records/types.js';
import { objectsWithHooks } from '../../render/documents.js';
import { parseObjects, readableObjects } from '../../yaml/manifest.js';

const CHECKSUM = /\b[\da-f]{64}\b/g;

interface Request {
  release: ReleaseId;
  rendered: RenderedRelease;
  /** Newest first. */
  revisions: Revision[];
  /** The Secrets that were kept when the release was uninstalled. */
  keptSecrets: KubeObject[];
  /** Of these objects, those that the chart's lookups found, as they were found. */
  found(objects: KubeObject[]): Promise<KubeObject[]>;
  /** Renders again, as if these objects did not exist. */
  renderWithout(objects: KubeObject[]): Promise<RenderedRelease>;
}

/** Puts back, as they were recorded, the objects that the chart would render again as soon as they were deleted. */
export async function keepCreatedOnce(request: Request): Promise<RenderedRelease> {
  const { release, rendered, revisions, keptSecrets } = request;
  const keyOf = (object: KubeObject) => keyInRelease(object, release.namespace);
  const present = new Set(objectsWithHooks(rendered).map(keyOf));
  const kept = keptSecrets.map((object) => ({ source: `${rendered.chart.metadata.name}/templates/kept.yaml`, object }));
  const recorded = revisions.flatMap(({ manifest }) => (manifest === rendered.manifest ? [] : entriesOf(manifest)));
  const dropped = firstOfEach([...kept, ...recorded], keyOf).filter(({ object }) => !present.has(keyOf(object)));
  const recordedHooks = revisions
    .flatMap(({ hooks }) => hooks)
    .filter((hook) => !rendered.hooks.some(({ manifest }) => manifest === hook.manifest))
    .flatMap(({ lastRun, ...hook }) => readableObjects(hook.manifest).map((object) => ({ hook, object })));
  const droppedHooks = firstOfEach(recordedHooks, keyOf).filter(({ object }) => !present.has(keyOf(object)));

  const withLostKeys = withFewerKeys(firstOfEach([...kept, ...recorded], keyOf), rendered, keyOf);

  const found = await request.found([...dropped, ...droppedHooks, ...withLostKeys].map(({ object }) => object));
  const ours = found.filter((object) => sameRelease(ownerOf(object) ?? release, release));
  if (ours.length === 0) return rendered;
  const { returning, withoutObjects } = await probe(ours, request);
  const returns = new Set(returning.map(keyOf));
  const among = (objects: KubeObject[], { object }: ManifestEntry) =>
    objects.find((one) => keyOf(one) === keyOf(object));
  const entries = [
    ...dropped.filter(({ object }) => returns.has(keyOf(object))).map(markCreatedOnce),
    ...withLostKeys.flatMap((entry) =>
      withReturningKeys(entry, among(withoutObjects?.objects ?? [], entry), among(ours, entry)),
    ),
  ];
  // A hook without events never runs, but it keeps the object in the release's record.
  const hooks = droppedHooks
    .filter(({ object }) => returns.has(keyOf(object)))
    .map(({ hook }) => ({ ...hook, events: [] }));
  if (entries.length + hooks.length === 0) return rendered;

  const withOldChecksums =
    withoutObjects && revisions[0] ? withRecordedChecksums(rendered, withoutObjects, revisions[0], keyOf) : [];
  const manifest = withEntries(rendered.manifest, [...withOldChecksums, ...entries], release.namespace);
  return { ...rendered, manifest, objects: parseObjects(manifest), hooks: [...rendered.hooks, ...hooks] };
}

function dataKeysOf(object: KubeObject | undefined): string[] {
  return Object.keys({ ...objectAt(object, 'data'), ...objectAt(object, 'stringData') });
}

/** The rendered Secrets and ConfigMaps that have lost a key. A chart may put the condition around a single key. */
function withFewerKeys(recorded: ManifestEntry[], rendered: RenderedRelease, keyOf: (object: KubeObject) => string) {
  const now = new Map(rendered.objects.map((object) => [keyOf(object), object]));
  return recorded.flatMap(({ source, object: old }): ManifestEntry[] => {
    const object = isKind(old, 'Secret', 'ConfigMap') ? now.get(keyOf(old)) : undefined;
    return object && dataKeysOf(old).some((key) => !dataKeysOf(object).includes(key)) ? [{ source, object }] : [];
  });
}

/** The entry with the live value of each key that the chart renders only while it does not find the object. */
function withReturningKeys(
  { source, object }: ManifestEntry,
  withoutObjects?: KubeObject,
  live?: KubeObject,
): ManifestEntry[] {
  const returns = (key: string) => dataKeysOf(withoutObjects).includes(key) && !dataKeysOf(object).includes(key);
  const values = Object.entries(objectAt(live, 'data') ?? {}).filter(([key]) => returns(key));
  const data = { ...objectAt(object, 'data'), ...Object.fromEntries(values) };
  return values.length > 0 ? [{ source, object: { ...object, data } }] : [];
}

/**
 * What the chart renders if the `hidden` objects do not exist. If it fails without one of them, that one must stay too.
 */
async function probe(
  hidden: KubeObject[],
  request: Request,
): Promise<{ returning: KubeObject[]; withoutObjects?: RenderedRelease }> {
  try {
    const withoutObjects = await request.renderWithout(hidden);
    return { returning: objectsWithHooks(withoutObjects), withoutObjects };
  } catch (error) {
    if (!(error instanceof KeelsonError) || error.code === 'interrupted') throw error;
    if (hidden.length === 1) return { returning: hidden };
    const each = await Promise.all(hidden.map((object) => probe([object], request)));
    return { returning: each.flatMap(({ returning }) => returning) };
  }
}

/**
 * A checksum over the object's template changes once that template renders nothing. This would restart pods for no
 * reason, so the recorded checksum is kept.
 */
function withRecordedChecksums(
  rendered: RenderedRelease,
  withoutObjects: RenderedRelease,
  last: Revision,
  keyOf: (object: KubeObject) => string,
): ManifestEntry[] {
  const isChecksum = (value: unknown) => typeof value === 'string' && value.match(CHECKSUM)?.[0] === value;
  const isEmptyMap = (value: unknown) => stringifyExactJson(value, withoutChecksums) === '{}';
  function withoutChecksums(key: string, value: unknown): unknown {
    return isChecksum(value) || (key === 'annotations' && isEmptyMap(value)) ? undefined : value;
  }
  const rest = (object?: KubeObject) => stringifyExactJson(object, withoutChecksums);
  const seen = new Map(rendered.objects.map((object) => [keyOf(object), object]));
  return entriesOf(withoutObjects.manifest).filter(({ object }) => {
    const checksums = stringifyExactJson(object).match(CHECKSUM);
    return checksums?.every((sum) => last.manifest.includes(sum)) && rest(object) === rest(seen.get(keyOf(object)));
  });
}

function firstOfEach<T extends { object: KubeObject }>(entries: T[], keyOf: (object: KubeObject) => string): T[] {
  return [...new Map(entries.toReversed().map((entry) => [keyOf(entry.object), entry])).values()].reverse();
}
