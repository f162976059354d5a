import { pause } from '../../core/system/abort.js';
import type { ClusterClient } from '../../kube/client.js';
import type { ReleaseChangeSet } from '../../plan/types.js';
import { limitHistory, listRecordHeads } from '../../records/write.js';
import { isOverQuota, TAKE_EFFECT_SECONDS } from '../write/retry.js';

const POLL_MS = 150;

/**
 * The history is normally trimmed after a revision has ended. If a quota has no room for the new record, it is trimmed
 * first, as in Helm.
 */
export async function withRoomForRecords<T>(
  client: ClusterClient,
  changeSet: ReleaseChangeSet,
  write: () => Promise<T>,
): Promise<T> {
  const { release, records, settings, rollbackTo } = changeSet;
  let deadline: number | undefined;
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!isOverQuota(error) || Date.now() > (deadline ?? Number.POSITIVE_INFINITY)) throw error;
      if (deadline === undefined && settings.historyMax > 1) {
        const keep = [...records.active.map(({ number }) => number), rollbackTo ?? 0];
        await limitHistory(client, await listRecordHeads(client, release), { max: settings.historyMax - 1, keep });
      }
      // The quota controller counts the deleted records a moment later.
      deadline ??= Date.now() + TAKE_EFFECT_SECONDS * 1000;
      await pause(POLL_MS);
    }
  }
}
