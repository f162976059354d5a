// Reads what planning a release needs. None of it depends on other releases, so all releases are read at once.
import { readAhead } from '../../plan/context/prefetch.js';
import { mayReuseValues } from '../render/prepare.js';
import { readRelease } from '../render/release-reader.js';
import { readReleaseRecords } from '../runtime/records.js';
import type { Run } from '../runtime/run.js';
import type { DeclaredTarget, Target } from '../runtime/targets.js';
import type { ReleaseInput, ReleaseIntent } from './types.js';

/** For an uninstall or a rollback, which needs only the cluster. */
export async function readInput(target: Target, intent: ReleaseIntent, run: Run): Promise<ReleaseInput> {
  return { target, intent, ...(await readFromCluster(target, run)) };
}

/** Fetches the chart and reads the values, while the cluster is read. */
export async function readDeployInput(target: DeclaredTarget, run: Run): Promise<ReleaseInput> {
  const reading = readFromCluster(target, run);
  const past = mayReuseValues(target.declared, run) ? (await reading).records : undefined;
  const [{ records, live }, read] = await Promise.all([reading, readRelease(target, past, run)]);
  return { target, intent: { type: 'deploy', ...read }, records, live };
}

async function readFromCluster(target: Target, run: Run): Promise<Pick<ReleaseInput, 'records' | 'live'>> {
  const reading = readReleaseRecords(target, run);
  const [records, live] = await Promise.all([reading, readAhead(run.clusters.client(target.context).reader, reading)]);
  return { records, live };
}
