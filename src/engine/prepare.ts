import { untilAborted } from '../kube/abort.js';
import { lastSuccessful } from '../records/history.js';
import type { ReleaseRecords } from '../records/types.js';
import { prepareRelease } from '../render/release.js';
import type { PreparedRelease, RenderOptions } from '../render/types.js';
import type { Release } from '../stack/model.js';
import type { Run } from './run.js';

export function renderOptions({ project, signal }: Run): RenderOptions {
  const { options, stack, fetcher, secrets } = project;
  return { renderer: options.renderer ?? 'builtin', environment: stack.environment, fetcher, secrets, signal };
}

/** Fetches a release's source and merges its values. `records` are needed only for `reuseValues`. */
export async function prepare(
  release: Release,
  { namespace, context, records }: { namespace: string; context?: string; records?: ReleaseRecords },
  run: Run,
): Promise<PreparedRelease> {
  // As in Helm, the values of an upgrade that failed do not live on.
  const reused = records && (lastSuccessful(records) ?? records.active[0]);
  const preparing = prepareRelease({ ...release, namespace, context }, { ...renderOptions(run), reused });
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
