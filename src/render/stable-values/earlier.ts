import { groupOf, type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/model/object.js';
import type { ReleaseContent } from '../../core/model/release.js';
import { readableObjects } from '../../yaml/manifest.js';
import type { Document } from '../documents.js';
import type { GeneratedHistory } from '../types.js';
import { type Field, textAt } from './fields.js';
import type { Address } from './memory.js';
import { fitsOutline, outlineOf } from './outline.js';

/** What a field holds in the cluster, and held in the last revision. */
export interface EarlierTexts {
  live?: string;
  recorded?: string;
  /** If the last revision did not succeed: what the field held in the revisions before it, which may still be live. */
  older?: string[];
  /** The text that someone wrote over the deployed one. `live` then holds the deployed text, if there is one. */
  edited?: string;
}

/** The objects of the last revision and of the cluster, each read once and only when asked for. */
export class EarlierObjects {
  private readonly parsed = new Map<ReleaseContent | undefined, Map<string, KubeObject>>();
  private readonly live = new Map<string, Promise<KubeObject | undefined>>();

  constructor(
    private readonly history: GeneratedHistory,
    private readonly namespace: string,
  ) {}

  private inNamespace(ref: ObjectRef): ObjectRef {
    return { ...ref, namespace: ref.namespace || this.namespace };
  }

  private objectsOf(revision: ReleaseContent | undefined): Map<string, KubeObject> {
    const { manifest = '', hooks = [] } = revision ?? {};
    const objects =
      this.parsed.get(revision) ??
      new Map(
        [...hooks.map((hook) => hook.manifest), manifest]
          .flatMap(readableObjects)
          .map((object) => [objectKey(this.inNamespace(refOf(object))), object]),
      );
    this.parsed.set(revision, objects);
    return objects;
  }

  recorded(ref: ObjectRef, revision = this.history.previous): KubeObject | undefined {
    return this.objectsOf(revision).get(objectKey(this.inNamespace(ref)));
  }

  /** Of a hook's objects, only Secrets are read. The others are seldom in the cluster, and nobody edits them. */
  async readLive(ref: ObjectRef, hook: boolean): Promise<KubeObject | undefined> {
    if (ref.name === '' || (hook && ref.kind !== 'Secret')) return undefined;
    const full = this.inNamespace(ref);
    const reading = this.live.get(objectKey(full)) ?? this.history.readLive(full);
    this.live.set(objectKey(full), reading);
    return reading;
  }

  async textsAt(address: Address, hook: boolean): Promise<EarlierTexts> {
    const live = await this.readLive(address.object, hook);
    const recordedIn = (revision?: ReleaseContent) => textAt(this.recorded(address.object, revision), address);
    const older = this.history.older?.flatMap((revision) => recordedIn(revision) ?? []);
    return { live: textAt(live, address), recorded: recordedIn(), older };
  }

  /** The earlier texts, by field id. An object with a generated name is looked for under any name of the same form. */
  async textsOf(fields: Field[], documents: Document[]): Promise<Map<string, EarlierTexts>> {
    const taken = new Set(
      documents.flatMap(({ objects }) => objects.map((object) => objectKey(this.inNamespace(refOf(object))))),
    );
    const renamed = new Map<string, ObjectRef>();
    const earlierRef = ({ object, other }: Field): ObjectRef => {
      if (other.name === object.name || this.recorded(object)) return object;
      const known = renamed.get(objectKey(object));
      if (known) return known;
      const outline = outlineOf(object.name, other.name);
      const [key, match] =
        [...this.objectsOf(this.history.previous)].find(
          ([id, { apiVersion, kind, metadata }]) =>
            !taken.has(id) &&
            kind === object.kind &&
            groupOf(apiVersion) === groupOf(object.apiVersion) &&
            metadata.name.length === object.name.length &&
            fitsOutline(outline, metadata.name),
        ) ?? [];
      if (key === undefined || !match) return object;
      taken.add(key);
      renamed.set(objectKey(object), refOf(match));
      return refOf(match);
    };
    const texts = fields.map(async (field) => {
      const found = await this.textsAt({ object: earlierRef(field), steps: field.steps }, field.hook);
      return [field.id, found] as const;
    });
    return new Map(await Promise.all(texts));
  }
}
