import { KeelsonError } from '../../core/errors.js';
import { Reading } from '../../core/system/reading.js';
import type { ReleaseRecords } from '../../records/types.js';
import { RunState } from '../../render/run-state.js';
import type { PreparedRelease } from '../../render/types.js';
import type { Run } from '../runtime/run.js';
import type { DeclaredTarget } from '../runtime/targets.js';
import { prepare } from './prepare.js';

/** A release's source and values, as they were at one moment of a run. */
export interface ReadRelease {
  prepared: PreparedRelease;
  reading: Reading;
  /** Why they could not be read. `prepared` then has no values, and fails to render with this error. */
  failure?: KeelsonError;
  /** Reads them as they are now. The values that were generated so far stay the same. */
  readAgain(run: Run): Promise<ReadRelease>;
}

export function readRelease(target: DeclaredTarget, records: ReleaseRecords | undefined, first: Run) {
  const state = new RunState();
  async function read(reading: Reading, run: Run): Promise<ReadRelease> {
    const readAgain = (later: Run) => read(Reading.anew(), later);
    try {
      const prepared = await prepare(target.declared, { ...target, records, reading, state }, run);
      return { prepared, reading, readAgain };
    } catch (failure) {
      if (!(failure instanceof KeelsonError) || run.signal?.aborted) throw failure;
      const prepared = { values: {}, explainValues: () => [], render: () => Promise.reject(failure) };
      return { prepared, reading, failure, readAgain };
    }
  }
  return read(new Reading(), first);
}
