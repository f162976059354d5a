// Collects the values that each generator call may have returned before. They come from the memory, or are read out of
// the live objects and the last revision: if we render `db://app:NEW@host` and the cluster has `db://app:OLD@host`,
// then OLD is a candidate for the call that returned NEW.

import { addToGroup, groupBy } from '../../core/collections.js';
import { isJsonObject, type Json, jsonEqual } from '../../core/data/json.js';
import type { EarlierTexts } from './earlier.js';
import { isSecretData, placeOf } from './fields.js';
import { type Call, partsOf } from './generators.js';
import { argumentsDigest, fingerprintOf, type Memory, type RememberedCall } from './memory.js';
import { align, type Find, partFinder } from './search.js';
import type { TracedField } from './trace.js';

/** A value that a call may have returned before. */
export interface Candidate {
  value: Json;
  /** The parts of `value` that could not be recovered and hold a placeholder. */
  unknown: string[];
  /** The digest of the arguments that it was generated for. Absent for a value that was read out of an object. */
  args?: string;
  /** Someone set this value in the cluster. The call did not generate it. */
  edited?: boolean;
}

export function fieldsByCall(fields: TracedField[]): Map<string, TracedField[]> {
  const byCall = new Map<string, TracedField[]>();
  for (const field of fields) {
    for (const { key } of field.calls) addToGroup(byCall, key, field);
  }
  return byCall;
}

/**
 * Finds the remembered value of each call, and returns them by the call's key. The fields that a value ends up in
 * identify it better than its key does, because a chart upgrade can move calls and change their order.
 */
export function matchMemory(calls: Call[], fields: TracedField[], memory: Memory): Map<string, RememberedCall> {
  const callFields = fieldsByCall(fields);
  const lastStep = (place: string) => place.slice(place.lastIndexOf('/'));
  const places = new Map(calls.map(({ key }) => [key, (callFields.get(key) ?? []).map(placeOf)]));
  const digests = new Map(calls.map((call) => [call.key, argumentsDigest(call)]));
  type Test = (entry: RememberedCall, key: string, ours: string[]) => boolean;
  const sameKey: Test = (entry, key) => entry.key === key;
  const sameArguments: Test = (entry, key) => entry.args === digests.get(key);
  const samePlaces: Test = (entry, _, ours) => ours.length > 0 && jsonEqual(entry.places, ours);
  const sharedPlace: Test = (entry, _, ours) => ours.some((place) => entry.places.includes(place));
  const sharedSecret: Test = (entry, key, ours) =>
    sharedPlace(
      entry,
      key,
      ours.filter((place) => place.startsWith('Secret/')),
    );
  const renamed: Test = (entry, _, ours) => jsonEqual(entry.places.map(lastStep), ours.map(lastStep));
  // One checksum depends on many values, so two calls that share only such a field need not be the same call.
  const outsideSecrets: Test = (entry, _, ours) => !entry.secret && !ours.some((place) => place.startsWith('Secret/'));
  const bestFirst: Test[][] = [
    [sameKey, sameArguments, samePlaces],
    [sameArguments, samePlaces],
    [sameArguments, sharedSecret],
    [sharedSecret],
    [sameArguments, sharedPlace, outsideSecrets],
    [sharedPlace, outsideSecrets],
    [sameArguments, renamed],
    [sameKey, sameArguments],
  ];

  const matched = new Map<string, RememberedCall>();
  const free = new Set(memory.calls.filter(({ key }) => key !== ''));
  for (const tests of bestFirst) {
    for (const { key, name } of calls.filter((call) => !matched.has(call.key))) {
      for (const entry of free) {
        if (entry.name !== name || !tests.every((test) => test(entry, key, places.get(key) ?? []))) continue;
        matched.set(key, entry);
        free.delete(entry);
        break;
      }
    }
  }
  return matched;
}

/** The candidates of each call, best first: from the live objects, from the last revision, and from the memory. */
export function findCandidates(
  calls: Call[],
  fields: TracedField[],
  earlier: Map<string, EarlierTexts>,
  matched: Map<string, RememberedCall>,
  memory: Memory,
): Map<string, Candidate[]> {
  const secretsFirst = fields.toSorted((a, b) => Number(isSecretData(b)) - Number(isSecretData(a)));
  const callFields = fieldsByCall(secretsFirst);
  const latest = new Map(memory.fields.map((field) => [placeOf(field), field.written[0]]));
  const candidates = new Map(calls.map(({ key }): [string, Candidate[]] => [key, []]));
  const former = memory.calls.filter(({ key }) => key === '');
  const byText = new Map<string, RememberedCall[]>();
  for (const entry of memory.calls) for (const [, text] of partsOf(entry)) addToGroup(byText, text, entry);
  for (const side of ['live', 'recorded'] as const) {
    const readings = new Map(
      secretsFirst.map((field) => {
        const [place, text] = [placeOf(field), earlier.get(field.id)?.[side] ?? ''];
        const finds = groupBy(align(field.text, text, field.calls), ({ call }) => call.key);
        return [
          field,
          { place, finds, partsSeen: partFinder(text), isLatest: latest.get(place) === fingerprintOf(text) },
        ];
      }),
    );
    for (const call of calls) {
      const own = (callFields.get(call.key) ?? []).flatMap((field) => readings.get(field) ?? []);
      type Reading = (typeof own)[number];
      const entry = matched.get(call.key);
      const shows = ({ partsSeen }: Reading, { value }: RememberedCall) => partsSeen({ ...call, value }).length > 0;
      const stillThere = (one: Reading) =>
        entry && ((one.isLatest && entry.places.includes(one.place)) || shows(one, entry));
      // A rollback can bring back a value that was set by hand. It may look like anything, so no pattern would find it.
      const formerIn = (one: Reading) =>
        former.filter(
          (old) => old.name === call.name && old.places.includes(one.place) && !one.isLatest && shows(one, old),
        );
      candidates.get(call.key)?.push(...own.flatMap(formerIn));
      // The first field that contains the value decides. Secrets come first, so they win over an outdated copy.
      const deciding = own.find((one) => stillThere(one) || one.finds.has(call.key));
      if (!deciding) continue;
      const read = toCandidate(
        call,
        own.flatMap(({ finds }) => finds.get(call.key) ?? []),
      );
      const alike = read ? partsOf({ ...call, value: read.value }).flatMap(([, text]) => byText.get(text) ?? []) : [];
      const known = read && alike.find((one) => one.name === call.name && agrees(one, read));
      candidates.get(call.key)?.push(...(entry && stillThere(deciding) ? [entry] : []), ...(known ? [known] : []));
      if (read) candidates.get(call.key)?.push(read);
    }
  }
  for (const [key, entry] of matched) candidates.get(key)?.push(entry);
  return candidates;
}

function toCandidate(call: Call, finds: Find[]): Candidate | undefined {
  const unknown: string[] = [];
  const parts = partsOf(call).map(([part, current]) => {
    const own = finds.filter((find) => find.part === part).sort((a, b) => Number(a.recased) - Number(b.recased));
    // A short value may also occur in the template's fixed text by chance. There, the old text has the same value.
    const best = (current.length < 8 && own.find(({ found }) => found !== current)) || own[0];
    if (!best) unknown.push(part);
    return [part, best?.found ?? current] as const;
  });
  if (unknown.length === parts.length) return undefined;
  if (isJsonObject(call.value)) return { value: Object.fromEntries(parts), unknown };
  const text = parts[0]?.[1] ?? '';
  return { value: typeof call.value === 'number' ? Number(text) : text, unknown };
}

/** Whether the value read out of the objects is the remembered one, which may have more parts, such as a CA's key. */
function agrees(entry: RememberedCall, read: Candidate): boolean {
  const seen = new Map(partsOf({ name: entry.name, value: read.value }));
  return partsOf(entry).every(([part, text]) => read.unknown.includes(part) || seen.get(part) === text);
}
