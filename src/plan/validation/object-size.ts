// A dry run never reaches etcd, so it accepts an object that is too large to be stored.
import { stringifyExactJson } from '../../core/data/exact-json.js';
import type { Json } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { contentOf } from '../../objects/content.js';
import { isBuiltIn, isCrd, isKind } from '../../objects/kinds.js';
import { objectError } from '../problems.js';

/** The default of etcd's `--max-request-bytes`. */
export const MAX_OBJECT_BYTES = 1.5 * 1024 * 1024;

export function sizeProblems(object: KubeObject, live?: KubeObject): Problem[] {
  // The server itself checks these two kinds against a smaller limit.
  if (isKind(object, 'Secret', 'ConfigMap')) return [];
  const size = storedSize(object);
  // If the live object is over the limit too, this cluster has a higher limit.
  if (size <= MAX_OBJECT_BYTES || (live && storedSize(live) > MAX_OBJECT_BYTES)) return [];
  const text = `takes ${Math.ceil(size / 1024)} KiB, and the cluster stores at most ${MAX_OBJECT_BYTES / 1024} KiB`;
  return [objectError(refOf(object), { code: 'object-too-large', text, hint: 'split it, or make it smaller' })];
}

/** A lower bound of the stored size. Built-in kinds are stored as protobuf, which leaves out the names of fields. */
function storedSize(object: KubeObject): number {
  const content = contentOf(object);
  return isBuiltIn(object) && !isCrd(object) ? textSize(content) : Buffer.byteLength(stringifyExactJson(content));
}

function textSize(value: Json | undefined): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((total: number, member) => total + textSize(member), 0);
}
