import { existsSync } from 'node:fs';
import { Inputs, noteContent } from '../../core/system/inputs.js';
import type { Run } from '../runtime/run.js';
import type { Target } from '../runtime/targets.js';
import type { FilesRead, PlannedRelease } from './types.js';

/** Only for the releases that an apply may read again, since it costs a second look at each file. */
export function filesReadBy(releases: PlannedRelease[], { runtime }: Run): Map<Target, FilesRead> {
  const anyHooks = runtime.selected.some(({ hooks }) => hooks.length > 0);
  const filesRead = new Map<Target, FilesRead>();
  for (const { target, intent, awaitsHooks } of releases) {
    if (intent.type !== 'deploy' || awaitsHooks || !(anyHooks || intent.reading.has('program'))) continue;
    const files = intent.reading.files();
    const inputs = new Inputs();
    inputs.record(() => files.forEach(noteContent));
    filesRead.set(target, { inputs, existing: files.filter(existsSync) });
  }
  return filesRead;
}
