import { projectOf } from '../../helmfile/read/project.js';
import { describeSource } from '../../render/release.js';
import { loadRuntime } from '../load/load.js';
import type { LoadOptions } from '../runtime/options.js';
import { inRun } from '../runtime/run.js';
import { requireSelection } from '../runtime/runtime.js';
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
    const isNarrowed = Boolean(options.selectors?.length || options.kubeContext || runtime.stack.hasOtherEnvironments);
    const keepOthers = isNarrowed || (await runtime.stack.whyIncomplete()).length > 0;
    const projects = runtime.stack.helmfiles.map(projectOf);
    const helmfileLocks =
      projects.length > 0
        ? await (await import('../../helmfile/releases/lock-file.js')).writeHelmfileLocks(projects, runtime.fetcher)
        : [];
    const { file, pinned } = await runtime.fetcher.writeLock({ keepOthers });
    return { files: [file, ...helmfileLocks], pinned };
  }).finally(() => closeSession(session));
}
