import { KeelsonError } from '../../core/errors.js';
import type { Consents } from '../../core/model/consent.js';
import type { ChartHook } from '../../core/model/release.js';
import { defaultSettings, type ReleaseSettings } from '../../core/model/settings.js';
import { isError } from '../../core/problem.js';
import { hooksAt, planHooksAlone } from '../../plan/hooks/hooks.js';
import { ConsentCheck } from '../../plan/safety/consents.js';
import { readRecords } from '../../records/history.js';
import type { ReleaseRecords, Revision } from '../../records/types.js';
import { updateRevision } from '../../records/write.js';
import { createApplyContext, type ReleaseApplyOptions, toFailure, uninterrupted } from '../context.js';
import { HookRunner } from '../hooks/runner.js';

export interface TestOptions extends ReleaseApplyOptions {
  /** Seconds allowed for each test. */
  timeout: number;
  /** Emit the logs of all test pods. Default: as each test's output policy says. */
  logs?: boolean;
  /** The release's records, where they have been read already. */
  records?: ReleaseRecords;
  settings?: ReleaseSettings;
  consents?: Consents;
}

interface TestResults {
  /** In order. Those after a failure are skipped, as in Helm. */
  tests: { name: string; kind: string; outcome: 'passed' | 'failed' | 'skipped' }[];
  error?: KeelsonError;
}

/** Runs the chart tests of a revision, and notes the results in its record as `helm test` does. */
export async function runTests(revision: Revision, options: TestOptions): Promise<TestResults> {
  const applyContext = createApplyContext(options, { ...options.settings, timeout: options.timeout });
  const { reader, context } = applyContext.client;
  const release = { namespace: revision.namespace, name: revision.name };
  const { settings = defaultSettings, consents = {}, records = await readRecords(reader, release) } = options;
  const hookedRelease = { release, context, settings, records };
  const hooks = await planHooksAlone(hooksAt(['test'], revision), hookedRelease, reader);
  const tests = hooks.map(({ hook }) => hook);

  const problems = new ConsentCheck({ ...hookedRelease, hooks }, consents).ofHooks().filter(isError);
  if (problems.length > 0) throw new KeelsonError('plan-blocked', 'its tests are blocked', { problems });

  const runner = new HookRunner(applyContext, hookedRelease, { allLogs: options.logs });
  const error = await runner.runAll(hooks).then(
    () => undefined,
    (thrown) => toFailure(applyContext, thrown),
  );
  if (runner.runs.size > 0)
    await uninterrupted(applyContext, (client) => updateRevision(client, revision, { hookRuns: runner.runs }));

  const outcomeOf = (hook: ChartHook) => {
    const phase = runner.runs.get(hook)?.phase;
    return phase === undefined ? 'skipped' : phase === 'Succeeded' ? 'passed' : 'failed';
  };
  return { tests: tests.map((hook) => ({ name: hook.name, kind: hook.kind, outcome: outcomeOf(hook) })), error };
}
