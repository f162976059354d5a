import type { KeelsonError } from '../core/errors.js';
import { ascending } from '../core/order.js';
import type { ChartHook } from '../core/release.js';
import type { Revision } from '../records/types.js';
import { updateRevision } from '../records/write.js';
import { parseObjects } from '../yaml/manifest.js';
import { HookRunner } from './hooks.js';
import { type RunOptions, startRun, toFailure, uninterrupted } from './run.js';

export interface TestOptions extends RunOptions {
  /** Seconds allowed for each test. */
  timeout: number;
  /** Pass on the logs of all test pods. Default: as each test's output policy says. */
  logs?: boolean;
}

interface TestResults {
  /** In order. Those after a failure are skipped, as in Helm. */
  tests: { name: string; kind: string; outcome: 'passed' | 'failed' | 'skipped' }[];
  error?: KeelsonError;
}

/** Runs the chart tests of a revision, and notes the results in its record as `helm test` does. */
export async function runTests(revision: Revision, options: TestOptions): Promise<TestResults> {
  const run = startRun(options, options.timeout);
  const tests = revision.hooks
    .filter((hook) => hook.events.includes('test'))
    .sort((a, b) => a.weight - b.weight || ascending(a.name, b.name));
  const steps = tests.map((hook) => {
    const objects = parseObjects(hook.manifest);
    for (const { metadata } of objects) metadata.namespace ||= revision.namespace;
    return { event: 'test' as const, hook, objects };
  });

  const runner = new HookRunner(run, revision, { allLogs: options.logs });
  const error = await runner.runAll(steps).then(
    () => undefined,
    (thrown) => toFailure(run, thrown),
  );
  if (runner.runs.size > 0)
    await uninterrupted(run, (client) => updateRevision(client, revision, { hookRuns: runner.runs }));

  const outcomeOf = (hook: ChartHook) => {
    const phase = runner.runs.get(hook)?.phase;
    return phase === undefined ? 'skipped' : phase === 'Succeeded' ? 'passed' : 'failed';
  };
  return { tests: tests.map((hook) => ({ name: hook.name, kind: hook.kind, outcome: outcomeOf(hook) })), error };
}
