import { getAt, stringAt } from '../../core/data/json.js';
import { isKind } from '../../objects/kinds.js';
import type { ObjectChange } from '../types.js';

export function restartsPods({ ref, action, changes, predicted }: ObjectChange): boolean {
  if (action === 'replace' && isKind(ref, 'Deployment', 'DaemonSet', 'ReplicaSet', 'Job', 'Pod')) return true;
  if (!isKind(ref, 'Deployment', 'DaemonSet', 'StatefulSet')) return false;
  if (getAt(predicted, 'spec', 'paused') || stringAt(predicted, 'spec', 'updateStrategy', 'type') === 'OnDelete')
    return false;
  return changes.some(({ path }) => /^spec\.template\b/.test(path));
}
