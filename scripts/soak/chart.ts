// The model: which variant of each part the charts have now, and so which objects the cluster should get.
import { rmSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../../test/support/temp.js';
import { labelFor } from './cluster/admission.js';
import { type Data, parse, stringify } from './data.js';
import { choose } from './draw.js';
import { SECRET_PREFIX } from './objects/kinds.js';
import type { Part, Variant } from './objects/parts.js';
import type { Sequence } from './sequence.js';

export const VALUES = { token: `${SECRET_PREFIX}-token` };
/** More than etcd stores. */
const LARGE = 'x'.repeat(1_700_000);

interface Words {
  run: string;
  namespace: string;
  port: number;
}

export interface Entry {
  release: string;
  object: Data;
  from: 'templates' | 'crds';
  isHook: boolean;
}

export class Charts {
  readonly folder = tempFolder();
  readonly releases: string[];
  readonly #sequence: Sequence;
  readonly #words: Words;
  readonly #chosen: Map<Part, number>;

  constructor(sequence: Sequence, words: Words) {
    this.#sequence = sequence;
    this.#words = words;
    this.#chosen = new Map(sequence.parts.map((part) => [part, part.later ? -1 : 0]));
    this.releases = sequence.hasSecondRelease ? ['first', 'second'] : ['first'];
  }

  /** What the charts have now. */
  get entries(): Entry[] {
    return [...this.#chosen].flatMap(([part, at]) => this.#entriesOf(part, part.variants[at]));
  }

  /** What they can have. */
  get allEntries(): Entry[] {
    return this.#sequence.parts.flatMap((part) => part.variants.flatMap((variant) => this.#entriesOf(part, variant)));
  }

  edit(edits: { part: number; variant: number }[]): void {
    for (const { part, variant } of edits) this.#chosen.set(choose(this.#sequence.parts, part) as Part, variant);
  }

  write(): void {
    for (const release of this.releases) {
      const folder = path.join(this.folder, release);
      const own = this.entries.filter((entry) => entry.release === release);
      rmSync(folder, { recursive: true, force: true });
      writeFiles(folder, {
        'Chart.yaml': `apiVersion: v2\nname: ${release}\nversion: 1.0.0\n`,
        ...Object.fromEntries(
          own.map(({ object, from }, index) => [`${from}/${index}.yaml`, `# ${index}\n${stringify(object)}\n`]),
        ),
      });
    }
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  fill(object: Data, name = ''): Data {
    const { run, namespace, port } = this.#words;
    const words: Record<string, string> = { RUN: run, NS: namespace, NAME: name, LARGE };
    const text = stringify(object).replaceAll('"$PORT"', String(port));
    return parse(text.replace(/\$(RUN|NS|NAME|LARGE)/g, (_, word) => words[word] as string));
  }

  #entriesOf(part: Part, variant: Variant | undefined): Entry[] {
    if (!variant) return [];
    const { objects, dependents = [], crds = [], hook, inSecond } = variant;
    const [first = '', second] = this.releases;
    const release = (inSecond && second) || first;
    const entries = [
      ...crds.map((object) => ({ release, object, from: 'crds' as const, isHook: false })),
      ...objects.map((object, index) => {
        const isHook = hook !== undefined && index === objects.length - 1;
        return { release, object: marked(object, isHook ? hook : undefined), from: 'templates' as const, isHook };
      }),
      ...(second
        ? dependents.map((object) => ({ release: second, object, from: 'templates' as const, isHook: false }))
        : []),
    ];
    const names = part.twice ? [part.name, `${part.name}-too`] : [part.name];
    return names.flatMap((name) => entries.map((entry) => ({ ...entry, object: this.fill(entry.object, name) })));
  }
}

function marked(object: Data, hook: Data): Data {
  const { metadata, kind, spec } = object;
  const labels = { ...metadata.labels, [labelFor('no-workloads-in-default')]: '$RUN' };
  const annotations = hook ? { ...metadata.annotations, ...hook } : metadata.annotations;
  // A hook's pod has to end.
  const ends = hook && kind === 'Pod' && { spec: { ...spec, restartPolicy: 'Never' } };
  return { ...object, ...ends, metadata: { ...metadata, labels, annotations } };
}
