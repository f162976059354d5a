import { stringifyExactJson } from '../core/data/exact-json.js';
import { type JsonObject, objectAt } from '../core/data/json.js';
import { formatRelease, type ReleaseContent, type ReleaseId } from '../core/model/release.js';
import type { Problem } from '../core/problem.js';
import { pack } from './packing.js';
import { contentToPayload } from './payload.js';

/** What fits into the 1 MiB of a Secret or ConfigMap after Helm's own base64 encoding. */
export const MAX_RECORD_BYTES = (1024 * 1024 * 3) / 4;
/** Left free by the plan for what apply adds: names, times and a description. */
const RESERVE_BYTES = 4096;

/**
 * The parts of the chart to leave out, least useful first. Helm needs none of them to upgrade, roll back or uninstall.
 */
const OMISSIONS = [[], ['files'], ['files', 'templates', 'schema'], ['files', 'templates', 'schema', 'values']];

interface FittedRecord {
  payload: JsonObject;
  bytes: Buffer;
  /** The members of `chart` that were left out. */
  omitted: string[];
}

/** Packs a record with as much of its chart as fits. If nothing fits, the result is the smallest there is. */
export function fitRecord(full: JsonObject, limit = MAX_RECORD_BYTES): FittedRecord {
  let fitted: FittedRecord = { payload: full, bytes: pack(full), omitted: [] };
  for (const omitted of OMISSIONS) {
    if (fitted.bytes.length <= limit) break;
    const payload = withoutChartParts(full, omitted);
    fitted = { payload, bytes: pack(payload, 9), omitted };
  }
  return fitted;
}

export function withoutChartParts(payload: JsonObject, omitted: string[]): JsonObject {
  const parts = Object.entries(objectAt(payload, 'chart') ?? {});
  return { ...payload, chart: Object.fromEntries(parts.filter(([key]) => !omitted.includes(key))) };
}

/** An apply plans the same render twice, and compressing it would be the slowest part of the second plan. */
const knownToFit = new WeakSet<ReleaseContent>();

/** Reports whether a revision is too large to record, or fits only without parts of its chart. */
export function checkRecordSize(id: ReleaseId, content: ReleaseContent): Problem[] {
  const problems = knownToFit.has(content) ? [] : sizeProblems(id, content);
  if (problems.length === 0) knownToFit.add(content);
  return problems;
}

function sizeProblems(id: ReleaseId, content: ReleaseContent): Problem[] {
  const limit = MAX_RECORD_BYTES - RESERVE_BYTES;
  const payload = contentToPayload(content);
  if (Buffer.byteLength(stringifyExactJson(payload)) <= limit) return [];

  const { bytes, omitted } = fitRecord(payload, limit);
  const release = formatRelease(id);
  if (bytes.length > limit) {
    const sizes = `${Math.ceil(bytes.length / 1024)} KiB compressed, and ${limit / 1024} KiB fit`;
    const message = `the record of ${release} is too large: its manifest and values take ${sizes}`;
    const hint = "split the release, or move large CRDs to the chart's crds/ folder, which is not recorded";
    return [{ severity: 'error', code: 'record-too-large', message, hint, release }];
  }
  if (omitted.length === 0) return [];
  const message = `to fit into 1 MiB, the record of ${release} leaves out the chart's ${omitted.join(', ')}`;
  const hint = omitted.includes('values') ? "`helm get values --all` will not show the chart's defaults" : undefined;
  return [{ severity: 'notice', code: 'record-trimmed', message, hint, release }];
}
