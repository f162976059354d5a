import type { ProgressEvent } from '../../src/index.js';
import { job } from '../fixtures/workloads.js';

/** What makes a release fail as soon as its objects are written. */
export const failingJob = { objects: [job('doomed', 'simulate/fail')], wait: true, waitForJobs: true };

/** The starts and ends of releases, as `web started`. */
export function orderOf(events: ProgressEvent[]): string[] {
  return events.flatMap((event) =>
    event.type === 'release-started' || event.type === 'release-finished'
      ? `${event.release.split('/')[1]} ${event.type.slice('release-'.length)}`
      : [],
  );
}
