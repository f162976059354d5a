import type { JsonObject } from '../core/json.js';
import { untilAborted } from '../kube/abort.js';
import { prepareRelease } from '../render/release.js';
import type { PreparedRelease, RenderOptions } from '../render/types.js';
import type { Release } from '../stack/model.js';
import type { Run } from './run.js';

export function renderOptions({ project, signal }: Run): RenderOptions {
  const { options, stack, fetcher, secrets } = project;
  return { renderer: options.renderer ?? 'builtin', environment: stack.environment, fetcher, secrets, signal };
}

/** Fetches a release's source and merges its values. */
export function prepare(
  release: Release,
  { namespace, context, previousValues }: { namespace: string; context?: string; previousValues?: JsonObject },
  run: Run,
): Promise<PreparedRelease> {
  const preparing = prepareRelease({ ...release, namespace, context }, { ...renderOptions(run), previousValues });
  // Downloads belong to the loaded stack and may outlive this run.
  return untilAborted(preparing, run.signal);
}
