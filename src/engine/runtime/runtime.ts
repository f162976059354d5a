import type { Json } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import type { ProgressEvent } from '../../core/model/events.js';
import { isSilenced } from '../../core/model/silence.js';
import type { Problem } from '../../core/problem.js';
import { localise } from '../../core/system/folders.js';
import type { Fetcher } from '../../fetch/types.js';
import { maskProblem } from '../../mask/problem.js';
import type { SecretSet } from '../../mask/secret-set.js';
import type { ReleaseGraph } from '../../stack/graph.js';
import type { Release, Stack } from '../../stack/model.js';
import type { DeferredCleanups } from './deferred-cleanups.js';
import type { LoadOptions } from './options.js';

export interface DeclaredRelease {
  name: string;
  /** Absent for the default namespace of the context. */
  namespace?: string;
  /** Absent for the kubeconfig's current context. */
  context?: string;
  labels: Record<string, string>;
  /** `false` asks for it to be uninstalled. */
  installed: boolean;
  needs: string[];
  source: 'chart' | 'manifests' | 'kustomize' | 'jsonnet';
  /** A chart's address and the version asked for. */
  chart?: string;
  version?: string;
}

/** A stack that `load` read, to be handed to the other verbs. */
export interface LoadedStack {
  readonly name?: string;
  readonly environment: string;
  readonly file?: string;
  /** The selected releases, each after those it needs. */
  readonly releases: readonly DeclaredRelease[];
  /** Runs the `cleanup` hooks that a helmfile still owes. Call it when you are done, whatever happened. */
  close(): Promise<void>;
}

/** All that stands behind a `LoadedStack`. It holds secrets, so it never leaves the engine. */
export interface Runtime {
  stack: Stack;
  options: LoadOptions;
  cwd: string;
  graph: ReleaseGraph<Release>;
  selected: Release[];
  fetcher: Fetcher;
  secrets: SecretSet;
  /** Those of them that the stack decrypted or marked, as against the content of Secrets in general. */
  declaredSecrets: Json[];
  /** Those who hear of downloads: the calls that are under way. */
  listeners: Set<{ emit(event: ProgressEvent): void }>;
  cleanups: DeferredCleanups;
}

const runtimes = new WeakMap<LoadedStack, Runtime>();

export function registerRuntime(handle: LoadedStack, runtime: Runtime): void {
  runtimes.set(handle, runtime);
}

export function runtimeOf(handle: LoadedStack): Runtime {
  const runtime = runtimes.get(handle);
  if (runtime) return runtime;
  throw new KeelsonError('bad-argument', 'this is not a loaded stack', { hint: 'pass the value that `load` gave' });
}

/** The selected releases; it is an error if there are none. */
export function requireSelection({ selected, stack, options }: Runtime): Release[] {
  if (selected.length > 0) return selected;
  const selectors = options.selectors ?? [];
  const which = selectors.length > 0 ? `matches ${selectors.map((text) => `-l ${text}`).join(' ')}` : 'is enabled';
  throw new KeelsonError('no-release-matched', `no release ${which} in the environment "${stack.environment}"`, {
    hint: '`keelson list` shows the releases and their labels',
  });
}

/** Problems as they leave the engine: each once, masked, and with short paths. */
export function presentProblems(problems: Problem[], { cwd, secrets, stack }: Runtime): Problem[] {
  return problemsToShow(problems, stack).map((problem) => maskProblem(localise(problem, cwd), secrets));
}

/** Each once, without those that the stack silences. */
export function problemsToShow(problems: Problem[], { silence }: Stack): Problem[] {
  const shown = problems.filter((problem) => !isSilenced(problem, silence));
  return [...new Map(shown.map((problem) => [JSON.stringify(problem), problem])).values()];
}
