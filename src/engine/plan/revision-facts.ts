// What templates see as `.Release.Revision`, `.Release.IsInstall` and `.Release.IsUpgrade`.
import { deployAction } from '../../plan/release/reasons.js';
import type { ReleaseRecords, Revision } from '../../records/types.js';
import type { RenderTarget } from '../../render/types.js';

export type RevisionFacts = Pick<RenderTarget, 'revision' | 'isInstall' | 'isUpgrade'>;

/** For the revision that a deploy would write. */
export function nextRevision(records: ReleaseRecords): RevisionFacts {
  const isInstall = deployAction(records) === 'install';
  return { revision: (records.last?.number ?? 0) + 1, isInstall, isUpgrade: !isInstall };
}

/** As they were when the manifest of a recorded revision was rendered. */
export function recordedRevision({ number: own, description }: Revision): RevisionFacts {
  // A rollback copies the manifest that was rendered for an earlier revision.
  const number = Number(/^Rollback to (\d+)$/.exec(description)?.[1] ?? own);
  const isInstall = number === 1 || description === 'Install complete';
  return { revision: number, isInstall, isUpgrade: !isInstall };
}

export function sameRevision(a: RevisionFacts, b: RevisionFacts): boolean {
  return a.revision === b.revision && a.isInstall === b.isInstall;
}
