import type { Json, JsonObject } from '../core/json.js';
import type { Location, Problem } from '../core/problem.js';
import type { RenderedRelease } from '../core/release.js';
import type { SecretSink } from '../core/secrets.js';
import type { Fetcher } from '../fetch/types.js';

export type Renderer = 'builtin' | 'helm';

export interface RenderOptions {
  renderer: Renderer;
  environment: string;
  fetcher: Fetcher;
  secrets: SecretSink;
  /** The last revision's values, for a release with `reuseValues`. */
  previousValues?: JsonObject;
  signal?: AbortSignal;
}

export interface LookupQuery {
  apiVersion: string;
  kind: string;
  namespace: string;
  /** Empty for a list. */
  name: string;
}

/** The cluster, as far as a chart can see it. */
export interface ClusterView {
  context: string;
  /** The kubeconfig file that was asked for, which the `helm` renderer must use too. */
  kubeconfig?: string;
  kubeVersion: { gitVersion: string; major: string; minor: string };
  /** Every `group/version` and `group/version/Kind` that is served. */
  apiVersions: readonly string[];
  /** An object or a list; an empty map where there is none. */
  lookup(query: LookupQuery): Promise<JsonObject>;
}

/** Where, and as which revision, a release is rendered. */
export interface RenderTarget {
  namespace: string;
  revision: number;
  isInstall: boolean;
  isUpgrade: boolean;
  /** Absent to render as `helm template` does. */
  cluster?: ClusterView;
  /** As `--kube-version` and `--api-versions`. */
  kubeVersion?: string;
  apiVersions?: string[];
}

export interface RenderResult {
  rendered: RenderedRelease;
  /** Warnings; what makes a render fail is thrown. */
  problems: Problem[];
  /** Whether it may differ for another `revision`, `isInstall` or `isUpgrade`. */
  readsRevision: boolean;
}

/** One value that the user set, and where. */
export interface ValueOrigin extends Location {
  path: string;
  value: Json;
  /** What it overrides, nearest first. */
  overrides: (Location & { value: Json })[];
}

/** A release whose source is fetched and whose values are merged, ready to be rendered any number of times. */
export interface PreparedRelease {
  /** The user's values, merged. */
  values: JsonObject;
  /** Every leaf of `values`, with the place that set it. */
  explainValues(): ValueOrigin[];
  render(target: RenderTarget): Promise<RenderResult>;
}
