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
export async function prepare(
  release: Release,
  { namespace, context, previousValues }: { namespace: string; context?: string; previousValues?: JsonObject },
  run: Run,
): Promise<PreparedRelease> {
  const preparing = prepareRelease({ ...release, namespace, context }, { ...renderOptions(run), previousValues });
  // Downloads belong to the loaded stack and may outlive this run.
  const prepared = await untilAborted(preparing, run.signal);
  const render: PreparedRelease['render'] = (target) =>
    prepared.render(target).catch((error) => {
      // The error may quote a value that would have gone into a Secret.
      run.project.secrets.addLikelySecrets(prepared.values);
      throw error;
    });
  return { ...prepared, render };
}
