// Objects that a chart renders only while `lookup` does not find them. Once they exist, they are left as they are.
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { toHelmfileYaml } from '../../yaml/index.js';
import { readableObjects, splitDocuments } from '../../yaml/manifest.js';
import type { PlanRequest } from '../context/request.js';

/** Marks such an object in a revision's manifest, so that a rollback knows it without rendering. */
const CREATED_ONCE = 'keelson.dev/created-once';

/** An object of a manifest, and the template that it came from. */
export interface ManifestEntry {
  source: string;
  object: KubeObject;
}

export function isCreatedOnce({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[CREATED_ONCE] === 'true';
}

export function markCreatedOnce({ source, object }: ManifestEntry): ManifestEntry {
  const annotations = { ...object.metadata.annotations, [CREATED_ONCE]: 'true' };
  return { source, object: { ...object, metadata: { ...object.metadata, annotations } } };
}

/** An object's identity within a release, where its namespace may be left out. */
export function keyInRelease(object: KubeObject, namespace: string): string {
  return objectKey({ ...refOf(object), namespace: object.metadata.namespace || namespace });
}

export function entriesOf(manifest: string): ManifestEntry[] {
  return splitDocuments(manifest).flatMap((text) => {
    const source = /^# Source: (.*)/.exec(text)?.[1] ?? '';
    return readableObjects(text).map((object) => ({ source, object }));
  });
}

/** The manifest in which each of `entries` replaces the object of the same name. The others are added at the end. */
export function withEntries(manifest: string, entries: ManifestEntry[], namespace: string): string {
  const keyOf = ({ object }: ManifestEntry) => keyInRelease(object, namespace);
  const format = ({ source, object }: ManifestEntry) =>
    `---\n# Source: ${source}\n${toHelmfileYaml(object, { keepOrder: true })}\n`;
  const given = new Map(entries.map((entry) => [keyOf(entry), entry]));
  const placed = new Set<string>();
  const documents = splitDocuments(manifest).map((text) => {
    const own = entriesOf(text);
    for (const entry of own) placed.add(keyOf(entry));
    if (!own.some((entry) => given.has(keyOf(entry)))) return `---\n${text}\n`;
    return own.map((entry) => format(given.get(keyOf(entry)) ?? entry)).join('');
  });
  return [...documents, ...entries.filter((entry) => !placed.has(keyOf(entry))).map(format)].join('');
}

/**
 * A rollback leaves such objects alone too. The old revision may lack one, or have it with another key, if Helm made
 * that revision.
 */
export function keepingCreatedOnce(request: PlanRequest): PlanRequest {
  const { operation, records, release } = request;
  const [last] = records.active;
  if (operation.type !== 'rollback' || !last?.manifest.includes(CREATED_ONCE)) return request;
  const entries = entriesOf(last.manifest).filter(({ object }) => isCreatedOnce(object));
  const to = { ...operation.to, manifest: withEntries(operation.to.manifest, entries, release.namespace) };
  return { ...request, operation: { ...operation, to } };
}
