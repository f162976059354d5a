import { KeelsonError } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import { isError } from '../../core/problem.js';
import { firstLineOf } from '../../core/text/truncate.js';
import type { ReleaseChangeSet } from '../../plan/types.js';
import {
  createApplyContext,
  type ReleaseApplyContext,
  type ReleaseApplyOptions,
  toFailure,
  withFollowUp,
} from '../context.js';
import { type Deployment, deploy } from './deploy.js';
import { cleanUp, planUndo, undoOperation } from './undo.js';
import { uninstall } from './uninstall.js';

/** `revision` is the newest one that this run recorded. */
export type ReleaseApplyResult =
  | { outcome: 'applied' | 'unchanged'; revision?: number }
  | { outcome: 'failed' | 'rolled-back'; error: KeelsonError; revision?: number };

/**
 * Applies one release's change set. It must have been planned under the release's lease, and checked by
 * `checkAcrossReleases`. A failure or an abort is returned as a result. Only a bug is thrown.
 */
export async function applyRelease(
  changeSet: ReleaseChangeSet,
  options: ReleaseApplyOptions,
): Promise<ReleaseApplyResult> {
  const problems = changeSet.problems.filter(isError);
  if (problems.length > 0) {
    const message = `the plan for ${formatRelease(changeSet.release)} is blocked`;
    return { outcome: 'failed', error: new KeelsonError('plan-blocked', message, { problems }) };
  }
  if (changeSet.action === 'none') return { outcome: 'unchanged' };

  const context = createApplyContext(options, changeSet.settings);
  try {
    const deployment = await carryOut(context, changeSet);
    if (!deployment?.error) return { outcome: 'applied', revision: deployment?.revision };
    return await afterFailure(context, changeSet, deployment, deployment.error);
  } catch (error) {
    return { outcome: 'failed', error: toFailure(context, error) };
  }
}

async function carryOut(context: ReleaseApplyContext, changeSet: ReleaseChangeSet): Promise<Deployment | undefined> {
  if (changeSet.action === 'uninstall') return uninstall(context, changeSet).then(() => undefined);
  if (!changeSet.content)
    throw new Error(`the ${changeSet.action} of ${formatRelease(changeSet.release)} has no content`);
  return deploy(context, changeSet, changeSet.content);
}

async function afterFailure(
  context: ReleaseApplyContext,
  changeSet: ReleaseChangeSet,
  deployment: Deployment,
  error: KeelsonError,
): Promise<ReleaseApplyResult> {
  const failed = (followUp?: string): ReleaseApplyResult => ({
    outcome: 'failed',
    error: followUp ? withFollowUp(error, followUp) : error,
    revision: deployment.revision,
  });
  // A user who interrupts a run wants it to stop writing, and a run that has lost its lock must stop.
  if (!deployment.undoable || context.signal?.aborted) return failed();
  const { atomic, cleanupOnFail } = changeSet.settings;
  const operation = atomic ? undoOperation(changeSet) : undefined;
  try {
    if (!operation) {
      if (cleanupOnFail && changeSet.action !== 'install') await cleanUp(context, deployment.written);
      return failed(atomic ? 'it was not undone: no earlier revision succeeded' : undefined);
    }
    context.emit({ type: 'undoing', reason: firstLineOf(error.message) });
    const { changeSet: undo, stays } = await planUndo(context, { changeSet, deployment }, operation);
    const undone = await carryOut(context, undo);
    if (undone?.error) throw undone.error;

    const deed = operation.type === 'rollback' ? `rolled back to revision ${operation.to.number}` : 'uninstalled again';
    const followUp = [`it was ${deed}`, ...stays].join('\n');
    return { outcome: 'rolled-back', error: withFollowUp(error, followUp), revision: undone?.revision };
  } catch (thrown) {
    const { code, message } = toFailure(context, thrown);
    return failed(`${code === 'release-changed' ? 'it was not undone' : 'undoing it failed too'}: ${message}`);
  }
}
