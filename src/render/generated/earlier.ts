import { groupOf, type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/object.js';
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
}

/** The objects of the last revision and of the cluster, each read once and only when asked for. */
export class EarlierObjects {
  private parsed: Map<string, KubeObject> | undefined;
  private readonly live = new Map<string, Promise<KubeObject | undefined>>();

  constructor(
    private readonly history: GeneratedHistory,
    private readonly namespace: string,
  ) {}

  private inNamespace(ref: ObjectRef): ObjectRef {
    return { ...ref, namespace: ref.namespace || this.namespace };
  }

  private get all(): Map<string, KubeObject> {
    const { manifest = '', hooks = [] } = this.history.previous ?? {};
    this.parsed ??= new Map(
      [...hooks.map((hook) => hook.manifest), manifest]
        .flatMap(readableObjects)
        .map((object) => [objectKey(this.inNamespace(refOf(object))), object]),
    );
    return this.parsed;
  }

  recorded(ref: ObjectRef): KubeObject | undefined {
    return this.all.get(objectKey(this.inNamespace(ref)));
  }

  /** Of hooks, only Secrets are read: the others are seldom there, and no one edits them. */
  async readLive(ref: ObjectRef, hook: boolean): Promise<KubeObject | undefined> {
    if (ref.name === '' || (hook && ref.kind !== 'Secret')) return undefined;
    const full = this.inNamespace(ref);
    const reading = this.live.get(objectKey(full)) ?? this.history.readLive(full);
    this.live.set(objectKey(full), reading);
    return reading;
  }

  async textsAt(address: Address, hook: boolean): Promise<EarlierTexts> {
    const live = await this.readLive(address.object, hook);
    return { live: textAt(live, address), recorded: textAt(this.recorded(address.object), address) };
  }

  /** By field id. An object with a generated name is looked for under any name of that form. */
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
        [...this.all].find(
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
