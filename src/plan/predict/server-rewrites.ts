// The server stores some values otherwise than they were sent: a default, another spelling, a webhook's rewrite.
// Without a dry run that looks like drift, so our state remembers it as `{ <objectKey>: [digest of a change] }`.

import { stringifyExactJson } from '../../core/data/exact-json.js';
import { getAt, type JsonObject, jsonEqual, objectAt } from '../../core/data/json.js';
import { type KubeObject, objectKey } from '../../core/model/object.js';
import type { FieldChange } from '../../core/model/plan.js';
import { sha256 } from '../../core/sha256.js';
import { isBuiltIn } from '../../objects/kinds.js';
import { hasRole, ownersOf } from '../../objects/managed-fields.js';
import { isZero } from '../../objects/server-defaults.js';
import type { ReleaseRecords, ReleaseState } from '../../records/types.js';
import { changesBetween } from '../merge/diff.js';
import type { FieldRules } from '../merge/field-rules.js';
import { mergeObject } from '../merge/merge.js';
import type { ObjectChange } from '../types.js';

interface Versions {
  live: KubeObject;
  predicted: KubeObject;
  desired: KubeObject;
}

/** What a write would change, as far as that can be told with no server to ask. */
export function likelyChanges(versions: Versions, rules: FieldRules): FieldChange[] {
  const { rewrites } = rules;
  // After a restore, no field manager shows that the server had an empty map and left it out.
  const isRestored = isBuiltIn(versions.live) && !hasRole(ownersOf(versions.live), 'ours');
  const wasLeftOut = ({ cause, before, after }: FieldChange) =>
    isRestored && cause === 'drift' && before === undefined && jsonEqual(after, {});
  return changesBetween(versions, rules, { isLocal: true, trustOwners: rewrites === undefined }).filter(
    (change) => !isLikelyDefault(change) && !wasLeftOut(change) && !rewrites?.includes(digestOf(change)),
  );
}

/** A value that nobody else wrote and that we never set is taken for a default. */
function isLikelyDefault({ cause, manager, before, after }: FieldChange): boolean {
  return cause === 'drift' && manager === undefined && before !== undefined && isZero(after ?? null);
}

function digestOf({ path, before, after }: FieldChange): string {
  return sha256(stringifyExactJson({ path, before, after })).slice(0, 16);
}

/** `undefined` where the last write was not seen, as after one by Helm. */
export function rememberedRewrites({ last, state }: ReleaseRecords, key: string): string[] | undefined {
  if (last?.writtenBy !== 'keelson' || last.status !== 'deployed' || !state?.serverRewrites) return undefined;
  return [getAt(state.serverRewrites, key) ?? []].flat().map(String);
}

/** The state with what the server made of these steps' objects. */
export function withServerRewrites(state: ReleaseState, written: ReadonlyMap<ObjectChange, KubeObject>): ReleaseState {
  const serverRewrites: JsonObject = {};
  for (const [{ ref, desired, rules, write }, live] of written) {
    if (!desired || !rules || !write) continue;
    const settled = { ...rules, previous: [desired], rewrites: [] };
    const changes = likelyChanges({ live, predicted: mergeObject(live, desired, settled).merged, desired }, settled);
    if (changes.length > 0) serverRewrites[objectKey(ref)] = changes.map(digestOf);
  }
  return { ...state, serverRewrites };
}

/** Where the server rewrites nothing, the state that is saved before the writes needs no second save. */
export function expectingRewrites(state: ReleaseState): ReleaseState {
  return { ...state, serverRewrites: objectAt(state.serverRewrites) ?? {} };
}
