import { type JsonObject, objectAt, objectsAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import type { SecretSink } from '../../core/model/secrets.js';
import type { Problem } from '../../core/problem.js';
import type { ClusterView, LookupQuery } from '../types.js';

/** Renders in a row that may each reveal further lookups. */
export const MAX_LOOKUP_ROUNDS = 100;

export type Lookup = (query: LookupQuery) => JsonObject;

type Answer = { found: JsonObject } | { failure: unknown };

export function lookupWithoutCluster(what: string): Problem {
  const message = `the chart looks up ${what}, and finds nothing without a cluster`;
  const hint = 'what is deployed may differ, passwords above all; `keelson plan` renders with the cluster';
  return { severity: 'warning', code: 'lookup-without-cluster', message, hint };
}

/** Lets a synchronous engine read the cluster: what a render misses is fetched, and it runs again. */
export class Lookups {
  private readonly answers = new Map<string, Answer>();

  constructor(
    private readonly cluster: ClusterView | undefined,
    private readonly secrets: SecretSink,
    private readonly offline?: Lookup,
  ) {}

  /**
   * Runs `render` until it misses nothing. A miss is answered with an empty map, so that one round finds as many as
   * it can; whatever such a round returns or throws is void. A failed lookup counts only if the last round asks.
   */
  async settle<T>(render: (lookup: Lookup, hasMissed: () => boolean) => T): Promise<T> {
    const { cluster } = this;
    for (let round = 0; round < MAX_LOOKUP_ROUNDS; round++) {
      const missed = new Map<string, LookupQuery>();
      const lookup: Lookup = (query) => {
        if (!cluster) return this.offline?.(query) ?? {};
        const key = JSON.stringify(query);
        const answer = this.answers.get(key);
        if (answer && 'failure' in answer) throw answer.failure;
        if (!answer) missed.set(key, query);
        return answer?.found ?? {};
      };
      try {
        const result = render(lookup, () => missed.size > 0);
        if (missed.size === 0) return result;
      } catch (error) {
        if (missed.size === 0) throw error;
      }
      if (cluster) await Promise.all([...missed].map(([key, query]) => this.fetch(cluster, key, query)));
    }
    throw new KeelsonError('template-limit', `the chart still looks up new objects after ${MAX_LOOKUP_ROUNDS} rounds`, {
      hint: 'look for a lookup whose name comes from the lookup before it',
    });
  }

  private async fetch(cluster: ClusterView, key: string, query: LookupQuery): Promise<void> {
    try {
      const found = await cluster.lookup(query);
      if (query.kind === 'Secret') {
        for (const secret of query.name ? [found] : objectsAt(found, 'items')) this.noteSecret(secret);
      }
      this.answers.set(key, { found });
    } catch (failure) {
      this.answers.set(key, { failure });
    }
  }

  private noteSecret(secret: JsonObject): void {
    for (const encoded of Object.values(objectAt(secret, 'data') ?? {})) {
      if (typeof encoded === 'string') this.secrets.add([encoded, Buffer.from(encoded, 'base64').toString()]);
    }
  }
}
