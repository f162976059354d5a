import type { KubeObject } from '../../core/model/object.js';
import { isKind } from '../../objects/kinds.js';
import { hasKeepPolicy } from '../../objects/ownership.js';
import { valuesKeptBy } from '../../plan/release/kept-values.js';
import type { ObjectStep, ReleaseWork } from '../../plan/types.js';
import { saveKeptValues } from '../../records/kept-values.js';
import { deleteCopies } from '../../records/replaced.js';
import { deleteRecords, updateRevision } from '../../records/write.js';
import { type Run, uninterrupted } from '../context.js';
import { deleteHookObjects } from '../hooks/objects.js';
import { HookRunner } from '../hooks/runner.js';
import { waitUntilGone } from '../wait/wait.js';
import { writeSteps } from '../write/changes.js';
import { waitUntilFinalized } from '../write/finalized.js';

/** Removes a release. Its newest record goes last, so that whatever stops it, it can be run again. */
export async function uninstall(run: Run, work: ReleaseWork): Promise<void> {
  const { release, settings, records } = work;
  const hooks = new HookRunner(run, work);
  const hooksAt = (wanted: string) => work.hooks.filter(({ event }) => event === wanted);
  // The records live in it, and the post-delete hooks run in it.
  const isHome = ({ ref }: ObjectStep) => isKind(ref, 'Namespace') && ref.name === release.namespace;
  const manifest = work.steps.filter((step) => step.origin === 'manifest' && !isHome(step));
  const leftovers = work.steps.filter((step) => step.origin === 'hook' && !isHome(step));
  const home = work.steps.filter(isHome);

  const kept = valuesKeptBy(work);
  if (kept) await saveKeptValues(run.client, release, kept);
  const [current] = records.active;
  // Once a release is `uninstalling`, its pre-delete hooks have succeeded, and what they need may be gone.
  if (current && current.status !== 'uninstalling') {
    await hooks.runAll(hooksAt('pre-delete'));
    await updateRevision(run.client, current, { status: 'uninstalling', description: 'Deletion in progress' });
  }
  await writeSteps(run, manifest);
  // Their controller may be in the release that is uninstalled next.
  await waitUntilFinalized(run, manifest);
  if (settings.waitForDeletion) await waitUntilGone(run, deletedBy(manifest));
  await hooks.runAll(hooksAt('post-delete'));

  await writeSteps(run, leftovers);
  // The plan cannot know the names that the server made up for this run's hooks.
  const nameless = hooks.created.filter((object) => object.metadata.generateName && isKind(object, 'Job', 'Pod'));
  await deleteHookObjects(
    run,
    nameless.filter((object) => !hasKeepPolicy(object)),
  );

  run.signal?.throwIfAborted();
  // The lock goes with the namespace, and its loss must not stop these last steps.
  await uninterrupted(run, async (client) => {
    await writeSteps({ ...run, client, signal: undefined }, home);
    await deleteCopies(client, records);
    await deleteRecords(client, release, current && records.state && { last: current, state: records.state });
  });
}

function deletedBy(steps: ObjectStep[]): KubeObject[] {
  return steps.flatMap(({ action, live }) => (action === 'delete' && live ? [live] : []));
}
