import { KeelsonError } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import { isError } from '../../core/problem.js';
import { firstLineOf } from '../../core/text/truncate.js';
import type { ReleaseWork } from '../../plan/types.js';
import { type Run, type RunOptions, startRun, toFailure, withSequel } from '../context.js';
import { type Deployment, deploy } from './deploy.js';
import { cleanUp, planUndo, undoOperation } from './undo.js';
import { uninstall } from './uninstall.js';

/** `revision` is the newest one that this run recorded. */
export type ApplyResult =
  | { outcome: 'applied' | 'unchanged'; revision?: number }
  | { outcome: 'failed' | 'rolled-back'; error: KeelsonError; revision?: number };

/**
 * Carries out one release's settled work, which must have been planned under the release's lease.
 * A failure or an abort is a result; only a bug is thrown.
 */
export async function applyRelease(work: ReleaseWork, options: RunOptions): Promise<ApplyResult> {
  const problems = work.problems.filter(isError);
  if (problems.length > 0) {
    const message = `the plan for ${formatRelease(work.release)} is blocked`;
    return { outcome: 'failed', error: new KeelsonError('plan-blocked', message, { problems }) };
  }
  if (work.action === 'none') return { outcome: 'unchanged' };

  const run = startRun(options, work.settings);
  try {
    const deployment = await carryOut(run, work);
    if (!deployment?.error) return { outcome: 'applied', revision: deployment?.revision };
    return await afterFailure(run, work, deployment, deployment.error);
  } catch (error) {
    return { outcome: 'failed', error: toFailure(run, error) };
  }
}

async function carryOut(run: Run, work: ReleaseWork): Promise<Deployment | undefined> {
  if (work.action === 'uninstall') return uninstall(run, work).then(() => undefined);
  if (!work.content) throw new Error(`the ${work.action} of ${formatRelease(work.release)} has no content`);
  return deploy(run, work, work.content);
}

async function afterFailure(
  run: Run,
  work: ReleaseWork,
  deployment: Deployment,
  error: KeelsonError,
): Promise<ApplyResult> {
  const failed = (sequel?: string): ApplyResult => ({
    outcome: 'failed',
    error: sequel ? withSequel(error, sequel) : error,
    revision: deployment.revision,
  });
  // Whoever interrupts a run wants it to stop writing, and a run that lost its lock must.
  if (!deployment.undoable || run.signal?.aborted) return failed();
  const { atomic, cleanupOnFail } = work.settings;
  const operation = atomic ? undoOperation(work) : undefined;
  try {
    if (!operation) {
      if (cleanupOnFail && work.action !== 'install') await cleanUp(run, deployment.written);
      return failed(atomic ? 'it was not undone: no earlier revision succeeded' : undefined);
    }
    run.emit({ type: 'undoing', reason: firstLineOf(error.message) });
    const { work: undo, stays } = await planUndo(run, { work, deployment }, operation);
    const undone = await carryOut(run, undo);
    if (undone?.error) throw undone.error;

    const deed = operation.type === 'rollback' ? `rolled back to revision ${operation.to.number}` : 'uninstalled again';
    const sequel = [`it was ${deed}`, ...stays].join('\n');
    return { outcome: 'rolled-back', error: withSequel(error, sequel), revision: undone?.revision };
  } catch (thrown) {
    const { code, message } = toFailure(run, thrown);
    return failed(`${code === 'release-changed' ? 'it was not undone' : 'undoing it failed too'}: ${message}`);
  }
}
