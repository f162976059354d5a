import { KeelsonError, messageOf } from '../../core/errors.js';
import type { ProgressEvent } from '../../core/model/events.js';
import { isSilenced } from '../../core/model/silence.js';
import { maskError, maskEvent } from '../../mask/messages.js';
import { Clusters } from './clusters.js';
import type { RunOptions } from './options.js';
import type { Project } from './runtime.js';

const DEFAULT_CONCURRENCY = 64;

/** One call of a verb. */
export interface Run {
  project: Project;
  clusters: Clusters;
  concurrency: number;
  signal?: AbortSignal;
  emit(event: ProgressEvent): void;
}

/**
 * Runs the body of a verb. Whatever it emits or throws is masked on the way out, and its connections are closed.
 * `earlier` holds it to the kubeconfig that an earlier run read, so that a plan is applied where it was made.
 */
export async function inRun<T>(
  project: Project,
  options: RunOptions & { earlier?: Clusters },
  body: (run: Run) => Promise<T>,
): Promise<T> {
  const { signal = project.options.signal, onEvent = project.options.onEvent } = options;
  const concurrency = options.concurrency ?? project.options.concurrency ?? DEFAULT_CONCURRENCY;
  if (!(concurrency >= 1)) {
    throw new KeelsonError('bad-argument', `a concurrency of ${concurrency} lets nothing run`, {
      hint: 'use 1 or more',
    });
  }
  const emit = (event: ProgressEvent) => {
    if (event.type === 'problem' && isSilenced(event.problem, project.stack.silence)) return;
    onEvent?.(maskEvent(event, project.secrets));
  };
  const clusters = new Clusters({ ...project.options, cwd: project.cwd, signal, emit }, options.earlier);
  const run: Run = { project, clusters, concurrency, signal, emit };
  project.listeners.add(run);
  try {
    signal?.throwIfAborted();
    return await body(run);
  } catch (error) {
    project.failure = project.secrets.maskText(messageOf(error));
    throw signal?.aborted && error === signal.reason ? error : maskError(error, project.secrets);
  } finally {
    project.listeners.delete(run);
    clusters.close();
  }
}
