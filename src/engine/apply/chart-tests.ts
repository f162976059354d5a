import { runTests } from '../../apply/release/chart-tests.js';
import type { Consent } from '../../core/model/consent.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { runPrepareHooks } from '../hooks/command-hooks.js';
import { notInstalled } from '../inspect/status.js';
import { learnSecretsOrWarn } from '../runtime/known-secrets.js';
import { underLock } from '../runtime/lease.js';
import type { RunOptions } from '../runtime/options.js';
import { readReleaseRecords } from '../runtime/records.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, presentProblems, runtimeOf } from '../runtime/runtime.js';
import { mapLimited } from '../runtime/schedule.js';
import { idOf, problemsOfFailure, releasesNamed, type Target, targetsOf } from '../runtime/targets.js';

export interface ChartTestOptions extends RunOptions {
  /** Let a test delete an object that has its name and holds data. Default: false. */
  allowDataLoss?: Consent;
  /** Let a test overwrite or delete an object that has its name and is not the release's. Default: false. */
  takeOwnership?: Consent;
  /** As `NAME` or `NAMESPACE/NAME`. Default: every selected release. */
  release?: string;
  /** Send what the test pods printed as `output` events. Default: false. */
  logs?: boolean;
}

export interface ReleaseTests {
  name: string;
  namespace: string;
  context: string;
  tests: { name: string; kind: string; outcome: 'passed' | 'failed' | 'skipped' }[];
  /** Why the tests failed or could not run. */
  problems: Problem[];
}

/** Runs the tests of each release's last revision, as `helm test` does. */
export function runChartTests(stack: LoadedStack, options: ChartTestOptions = {}): Promise<ReleaseTests[]> {
  return inRun(runtimeOf(stack), options, async (run) => {
    const { runtime } = run;
    const releases = releasesNamed(options.release, runtime).filter(({ installed }) => installed);
    await runPrepareHooks(releases, 'test', run);
    return mapLimited(targetsOf(releases, run), run.concurrency, async (target) => {
      const { tests, error } = await testRelease(target, options, run).catch((cause) => ({ tests: [], error: cause }));
      const problems = error ? presentProblems(problemsOfFailure(target, error, run), runtime) : [];
      return { ...idOf(target), context: target.context, tests, problems };
    });
  });
}

async function testRelease(target: Target, { logs, allowDataLoss, takeOwnership }: ChartTestOptions, run: Run) {
  const { context, settings } = target;
  const client = run.clusters.client(context);
  const readInstalled = async () => {
    const records = await readReleaseRecords(target, run);
    const [revision] = records.active;
    if (!revision) throw notInstalled(target);
    return { records, revision };
  };
  // Read once without the Lease, which cannot be created if the namespace is missing.
  if (!(await readInstalled()).revision.hooks.some(({ events }) => events.includes('test'))) return { tests: [] };
  return underLock(target, run, async (signal) => {
    const { records, revision } = await readInstalled();
    await learnSecretsOrWarn(target, records, run);
    return runTests(revision, {
      client,
      signal,
      logs,
      records,
      settings,
      consents: { allowDataLoss, takeOwnership },
      timeout: settings.timeout,
      onEvent: (event) => run.emit({ ...event, context, release: formatRelease(target) }),
    });
  });
}
