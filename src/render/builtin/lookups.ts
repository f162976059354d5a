import { type JsonObject, objectAt, objectsAt } from '../../core/data/json.js';
import type { SecretSink } from '../../core/model/secrets.js';
import type { Problem } from '../../core/problem.js';
import type { LookupQuery, RenderTarget } from '../types.js';

/** `found` is an empty map where the object does not exist. A `failure` fails only a render that makes this lookup. */
export type LookupAnswer = { query: LookupQuery } & ({ found: JsonObject } | { failure: unknown });

export function lookupKey({ apiVersion, kind, namespace, name }: LookupQuery): string {
  return JSON.stringify([apiVersion, kind, namespace, name]);
}

export function lookupWithoutCluster(what: string): Problem {
  const message = `the chart looks up ${what}, and finds nothing without a cluster`;
  const hint = 'what is deployed may differ, passwords above all; `keelson plan` renders with the cluster';
  return { severity: 'warning', code: 'lookup-without-cluster', message, hint };
}

/** Collects the answers to a chart's lookups, and reports the content of each Secret among them for masking. */
export class Lookups {
  readonly answers: LookupAnswer[] = [];

  constructor(
    private readonly target: Pick<RenderTarget, 'cluster' | 'offlineLookup'>,
    private readonly secrets: SecretSink,
  ) {}

  /** Adds an answer for each query. Returns whether any of them is something other than an empty map. */
  async answer(queries: LookupQuery[]): Promise<boolean> {
    const answers = await Promise.all(queries.map((query) => this.fetch(query)));
    for (const answer of answers) this.answers.push(answer);
    return answers.some((answer) => 'failure' in answer || Object.keys(answer.found).length > 0);
  }

  private async fetch(query: LookupQuery): Promise<LookupAnswer> {
    const { cluster, offlineLookup } = this.target;
    try {
      const found = cluster ? await cluster.lookup(query) : (offlineLookup?.(query) ?? {});
      if (query.kind === 'Secret') {
        for (const secret of query.name ? [found] : objectsAt(found, 'items')) this.noteSecret(secret);
      }
      return { query, found };
    } catch (failure) {
      return { query, failure };
    }
  }

  private noteSecret(secret: JsonObject): void {
    for (const encoded of Object.values(objectAt(secret, 'data') ?? {})) {
      if (typeof encoded === 'string') this.secrets.add([encoded, Buffer.from(encoded, 'base64').toString()]);
    }
  }
}
