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
  unknown: string[];
  /** The digest of the arguments it was made for. Absent for a value that was read off an object. */
  args?: string;
  /** It was set in the cluster, and not by the call. */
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
 * Pairs calls with what is remembered, by key. Where a value lands says most about it, since a chart upgrade
 * moves calls and changes their order.
 */
export function matchMemory(calls: Call[], fields: TracedField[], memory: Memory): Map<string, RememberedCall> {
  const landings = fieldsByCall(fields);
  const lastStep = (place: string) => place.slice(place.lastIndexOf('/'));
  const places = new Map(calls.map(({ key }) => [key, (landings.get(key) ?? []).map(placeOf)]));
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
  // One checksum covers many values, so sharing only that says little.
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

/** For each call, best first: what is live, what the last revision had, and what is remembered. */
export function findCandidates(
  calls: Call[],
  fields: TracedField[],
  earlier: Map<string, EarlierTexts>,
  matched: Map<string, RememberedCall>,
  memory: Memory,
): Map<string, Candidate[]> {
  const secretsFirst = fields.toSorted((a, b) => Number(isSecretData(b)) - Number(isSecretData(a)));
  const landings = fieldsByCall(secretsFirst);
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
      const own = (landings.get(call.key) ?? []).flatMap((field) => readings.get(field) ?? []);
      type Reading = (typeof own)[number];
      const entry = matched.get(call.key);
      const shows = ({ partsSeen }: Reading, { value }: RememberedCall) => partsSeen({ ...call, value }).length > 0;
      const stillThere = (one: Reading) =>
        entry && ((one.isLatest && entry.places.includes(one.place)) || shows(one, entry));
      // A rollback brings back values that were set by hand, which no shape would find.
      const formerIn = (one: Reading) =>
        former.filter(
          (old) => old.name === call.name && old.places.includes(one.place) && !one.isLatest && shows(one, old),
        );
      candidates.get(call.key)?.push(...own.flatMap(formerIn));
      // The first field that shows the value decides, so that a stale copy elsewhere cannot outvote a Secret.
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
    // A short value may by chance also match fixed text, which then reads as itself.
    const best = (current.length < 8 && own.find(({ found }) => found !== current)) || own[0];
    if (!best) unknown.push(part);
    return [part, best?.found ?? current] as const;
  });
  if (unknown.length === parts.length) return undefined;
  if (isJsonObject(call.value)) return { value: Object.fromEntries(parts), unknown };
  const text = parts[0]?.[1] ?? '';
  return { value: typeof call.value === 'number' ? Number(text) : text, unknown };
}

/** Whether what was read off the objects is the remembered value, which may know more: an authority's key. */
function agrees(entry: RememberedCall, read: Candidate): boolean {
  const seen = new Map(partsOf({ name: entry.name, value: read.value }));
  return partsOf(entry).every(([part, text]) => read.unknown.includes(part) || seen.get(part) === text);
}
