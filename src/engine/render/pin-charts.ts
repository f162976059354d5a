import { createFetcher } from '../../fetch/fetcher.js';
import { originOf, projectOf } from '../../helmfile/read/project.js';
import { describeSource } from '../../render/release.js';
import { loadRuntime, lockFileOf } from '../load/load.js';
import type { LoadOptions } from '../runtime/options.js';
import { inRun } from '../runtime/run.js';
import { type Runtime, requireSelection } from '../runtime/runtime.js';
import { mapLimited } from '../runtime/schedule.js';
import { closeSession, openSession } from '../runtime/session.js';
import { renderOptions } from './prepare.js';

export interface LockResult {
  /** keelson's lock file, then those of helmfile. */
  files: string[];
  pinned: { name: string; version?: string; digest: string }[];
}

/** Resolves every chart, URL and git source of a stack again, and pins them in its lock file. */
export async function lock(options: LoadOptions = {}): Promise<LockResult> {
  const session = openSession(options);
  const runtime = await loadRuntime(session, { relock: true });
  return inRun(runtime, options, async (run) => {
    const releases = requireSelection(runtime).filter(({ installed }) => installed);
    await mapLimited(releases, run.concurrency, (release) => describeSource(release, renderOptions(run)));
    // One lock file serves all environments and clusters, and this run may have seen only a part of them.
    const { stack } = runtime;
    const hasUnseen =
      Boolean(options.kubeContext || stack.hasOtherEnvironments) || (await stack.whyIncomplete()).length > 0;
    const keepOthers = hasUnseen || Boolean(options.selectors?.length);
    const helmfileLocks = stack.helmfiles.length > 0 ? await lockHelmfiles(runtime, { keepOthers, hasUnseen }) : [];
    const { file, pinned } = await runtime.fetcher.writeLock({ keepOthers });
    return { files: [file, ...helmfileLocks], pinned };
  }).finally(() => closeSession(session));
}

async function lockHelmfiles(runtime: Runtime, { keepOthers, hasUnseen }: Record<'keepOthers' | 'hasUnseen', boolean>) {
  const { writeHelmfileLocks } = await import('../../helmfile/releases/relock.js');
  const { stack, cwd, fetcher, secrets, options } = runtime;
  const selected = new Set(runtime.selected.map((release) => originOf(release)?.declared));
  const { offline, signal } = options;
  const lockedFetcher = createFetcher({ lockFile: lockFileOf(stack.file, cwd), offline, secrets, signal });
  const narrowing = keepOthers ? { selected, hasUnseen, lockedFetcher } : undefined;
  return writeHelmfileLocks(stack.helmfiles.map(projectOf), fetcher, narrowing);
}
