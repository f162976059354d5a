import type { Problem } from '../core/problem.js';
import type { ClusterAccess } from '../kube/access.js';
import type { ClusterClient } from '../kube/client.js';
import { connect } from '../kube/connect.js';
import { type Kubeconfig, loadKubeconfig } from '../kube/kubeconfig.js';

export interface ClustersOptions {
  kubeconfig?: string;
  cwd: string;
  interactive?: boolean;
  signal?: AbortSignal;
  report(problem: Problem): void;
}

/** The clusters of one run, by context. The kubeconfig is read, and a connection made, on first use. */
export class Clusters {
  readonly #options: ClustersOptions;
  readonly #clients = new Map<string, ClusterClient>();
  readonly #accesses: Map<string | undefined, ClusterAccess>;
  readonly #warnings = new Set<string>();
  #kubeconfig?: Kubeconfig;

  constructor(options: ClustersOptions, earlier?: Clusters) {
    this.#options = options;
    this.#accesses = earlier ? earlier.#accesses : new Map();
    this.#kubeconfig = earlier ? earlier.#kubeconfig : undefined;
  }

  get kubeconfig(): Kubeconfig {
    this.#kubeconfig ??= loadKubeconfig({ kubeconfig: this.#options.kubeconfig, cwd: this.#options.cwd });
    return this.#kubeconfig;
  }

  /** `undefined` is the current context. */
  access(context: string | undefined): ClusterAccess {
    const name = context ?? this.kubeconfig.currentContext;
    const access = this.#accesses.get(name) ?? this.kubeconfig.resolve(name);
    this.#accesses.set(name, access);
    return access;
  }

  client(context: string): ClusterClient {
    const { signal, interactive } = this.#options;
    const onWarning = (message: string) => this.#warn(context, message);
    const client = this.#clients.get(context) ?? connect(this.access(context), { signal, interactive, onWarning });
    this.#clients.set(context, client);
    return client;
  }

  close(): void {
    for (const client of this.#clients.values()) client.close();
  }

  #warn(context: string, message: string): void {
    const key = `${context}\n${message}`;
    if (this.#warnings.has(key)) return;
    this.#warnings.add(key);
    this.#options.report({ severity: 'warning', code: 'server-warning', message, context });
  }
}
