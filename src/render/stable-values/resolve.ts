// Decides for each generator call whether it returns an earlier value or a new one, and renders the chart that way.
//
// A first render, the probe, shows which calls the chart makes. Their candidates are then offered to a second render,
// in which each call takes the first one that suits its arguments. `toMemory` turns the result into what is stored.

import { addToGroup, groupBy } from '../../core/collections.js';
import { type Json, jsonEqual } from '../../core/data/json.js';
import type { Pass } from '../builtin/renderer.js';
import type { GeneratedChange } from '../types.js';
import { type Candidate, fieldsByCall, findCandidates, matchMemory } from './candidates.js';
import type { EarlierObjects, EarlierTexts } from './earlier.js';
import { isSecretData, placeOf } from './fields.js';
import { type Call, isBoundToArguments } from './generators.js';
import { argumentsDigest, fingerprintOf, MAX_IDLE_VALUES, MEMORY_VERSION, type Memory, type Pin } from './memory.js';
import { LostKey, type Offer } from './offers.js';
import { holds, pinFromOtherFields, pinnedText } from './pins.js';
import { partFinder } from './search.js';
import { type Run, type TracedField, trace } from './trace.js';

export type Reason = GeneratedChange['reason'];

export interface ResolveContext {
  run: Run;
  earlier: EarlierObjects;
  memory: Memory;
  /** Why a value that ends up in these fields must be generated again, if it must. */
  forces(fields: TracedField[]): Reason | undefined;
}

/** Either the earlier value that a call returned, or the reason why it generated a new one. */
export type Decision = { kept: Candidate; reason?: undefined } | { kept?: undefined; reason: Reason };

/**
 * What happens to a field after an edit in the cluster. `kept` and `lost` are about an edit to the field itself.
 * `follows` means that it takes the value from an edit to another field, and `stale` that it should but cannot.
 */
export type EditOutcome = 'kept' | 'lost' | 'follows' | 'stale';

export interface Resolution {
  /** The render, before pins are applied. */
  pass: Pass;
  fields: TracedField[];
  earlier: Map<string, EarlierTexts>;
  decisions: Map<string, Decision>;
  pins: Pin[];
  /** The remembered values of calls that this render does not make. */
  idle: Memory['calls'];
  /** What became of the fields that were edited in the cluster, and of those that share their values. By field id. */
  edits?: Map<string, EditOutcome>;
}

const WRITTEN_TEXTS = 3;
const RENEWALS: (Reason | undefined)[] = ['config', 'hook', 'refresh'];

/**
 * A CA whose private key is lost cannot sign a new certificate. If the chart asks for that, the CA is deleted from
 * `offers`, so that a new one is generated, and the render starts again.
 */
async function runWithOffers(run: Run, offers: Map<string, Offer[]>, shownCertificates?: Set<string>): Promise<Pass> {
  for (;;) {
    try {
      return await run({ offers, shownCertificates });
    } catch (error) {
      if (!(error instanceof LostKey)) throw error;
      offers.delete(error.authority);
    }
  }
}

/** A first render. A call gets its remembered value if it has the same key and the same arguments as before. */
export function probeWithMemory({ run, memory }: ResolveContext): Promise<Pass> {
  const offers = new Map<string, Offer[]>();
  for (const { key, args, value, unknown } of memory.calls) {
    addToGroup(offers, key, { value, unknown, when: { argumentsDigest: args } });
  }
  return runWithOffers(run, offers);
}

function toOffer({ args, value, unknown, edited }: Candidate, call: Call): Offer {
  if (edited && !isBoundToArguments(call)) return { value, unknown, when: 'always' };
  return { value, unknown, when: args === undefined ? 'could-return' : { argumentsDigest: args } };
}

/**
 * The earlier texts of the fields, with edits in the cluster moved from `live` to `edited`. Only a comparison with the
 * deployed text can tell a change in the cluster from a change in the chart or its values.
 */
async function deployedTexts({ earlier, memory }: ResolveContext, fields: TracedField[], { documents }: Pass) {
  const texts = await earlier.textsOf(fields, documents);
  for (const field of fields) {
    const { live, recorded, older = [] } = texts.get(field.id) ?? {};
    if (!live || live === recorded || older.includes(live) || wroteText(memory, field, live)) continue;
    texts.set(field.id, { live: recorded ?? live, recorded, edited: live });
  }
  return texts;
}

/** Finds what each call of `probe` returned when it was last deployed, and renders with that. */
export async function resolve(context: ResolveContext, probe: Pass): Promise<Resolution> {
  const { run, memory } = context;
  const probed = await trace(run, probe);
  const callFields = fieldsByCall(probed);
  const matched = matchMemory(probe.calls, probed, memory);
  const texts = await deployedTexts(context, probed, probe);
  const candidates = findCandidates(probe.calls, probed, texts, matched, memory);
  const finders = new Map(probed.map((field) => [field, partFinder(field.text)]));
  const forcedFor = (key: string) => context.forces(callFields.get(key) ?? []);

  const usable = new Map<string, Candidate[]>();
  const offers = new Map<string, Offer[]>();
  const shownCertificates = new Set<string>();
  for (const call of probe.calls) {
    const shown = (callFields.get(call.key) ?? []).flatMap((field) => finders.get(field)?.(call) ?? []);
    if (shown.includes('Cert')) shownCertificates.add(call.key);
    if (forcedFor(call.key)) continue;
    // The placeholder for a part that could not be recovered must never be deployed.
    const own = (candidates.get(call.key) ?? []).filter(({ unknown }) => !unknown.some((part) => shown.includes(part)));
    usable.set(call.key, own);
    offers.set(
      call.key,
      own.map((candidate) => toOffer(candidate, call)),
    );
  }
  const pass = await runWithOffers(run, offers, shownCertificates);
  const decisionFor = (key: string): Decision => {
    const kept = usable.get(key)?.[pass.takenOffers.get(key) ?? -1];
    return kept ? { kept } : { reason: forcedFor(key) ?? (offers.get(key)?.length ? 'arguments' : 'lost') };
  };
  const decisions = new Map(pass.calls.map(({ key }) => [key, decisionFor(key)]));

  const values = (calls: Call[]): Json => calls.map(({ value }) => value);
  const fields = jsonEqual(values(pass.calls), values(probe.calls)) ? probed : await trace(run, pass, probed);
  const used = new Set<Candidate | undefined>([
    ...matched.values(),
    ...[...decisions.values()].map(({ kept }) => kept),
  ]);
  return {
    pass,
    fields,
    earlier: fields === probed ? texts : await deployedTexts(context, fields, pass),
    decisions,
    pins: carryPins(context, pass, fields),
    idle: memory.calls.filter((entry) => !used.has(entry)),
  };
}

/** The remembered pins that still match, and new ones for other fields that contain a pinned piece. */
function carryPins({ memory, forces }: ResolveContext, pass: Pass, fields: TracedField[]): Pin[] {
  const callFields = fieldsByCall(fields);
  const isForced = ({ calls }: TracedField) => calls.some(({ key }) => forces(callFields.get(key) ?? []));
  const forced = new Set(fields.filter(isForced).map(placeOf));
  const pins = memory.pins
    .filter((pin) => !forced.has(placeOf(pin)) && holds(pin, pass.documents))
    // A key may have moved between `data` and `stringData`.
    .map((pin) => ({ ...pin, steps: fields.find((field) => placeOf(field) === placeOf(pin))?.steps ?? pin.steps }));
  const decided = new Set([...forced, ...pins.map(placeOf)]);
  return [
    ...pins,
    ...fields.flatMap((field) => (decided.has(placeOf(field)) ? [] : (pinFromOtherFields(field, memory.pins) ?? []))),
  ];
}

/** The text of a field after its pin is applied, which is what gets deployed. */
export function finalText(field: TracedField, pins: Pin[]): string {
  const pin = pins.find((one) => placeOf(one) === placeOf(field));
  return (pin && pinnedText(field.text, pin)) ?? field.text;
}

/** Whether keelson wrote this text into the field. If so, the generated values in it are the remembered ones. */
export function wroteText(memory: Memory, field: TracedField, text: string): boolean {
  const byPlace = fieldsByPlace.get(memory) ?? groupBy(memory.fields, placeOf);
  fieldsByPlace.set(memory, byPlace);
  return byPlace.get(placeOf(field))?.some(({ written }) => written.includes(fingerprintOf(text))) ?? false;
}

const fieldsByPlace = new WeakMap<Memory, Map<string, Memory['fields']>>();

export function renderDigest({ documents }: Pass): string {
  return fingerprintOf(...documents.map(({ text }) => text));
}

export function toMemory({ pass, fields, decisions, pins, idle }: Resolution, before: Memory): Memory {
  const callFields = fieldsByCall(fields);
  const written = new Map(before.fields.map((field) => [placeOf(field), field.written]));
  const calls = pass.calls.map((call) => {
    const { key, name, value } = call;
    const own = callFields.get(key) ?? [];
    const { unknown = [], edited } = decisions.get(key)?.kept ?? {};
    return {
      key,
      name,
      args: argumentsDigest(call),
      value,
      places: own.map(placeOf),
      secret: own.some(isSecretData),
      unknown,
      ...(edited && { edited }),
    };
  });
  // A rollback may bring back the value from before or after an edit. The two may look quite different, so that one
  // cannot be found by the pattern of the other. Both are remembered.
  const editedKeys = new Set(calls.filter(({ edited }) => edited).map(({ key }) => key));
  const bordersOnEdit = ({ key, edited }: Memory['calls'][number]) => edited || editedKeys.has(key);
  const replaced = before.calls
    .filter((entry) => bordersOnEdit(entry) && ![...calls, ...idle].some(({ value }) => jsonEqual(value, entry.value)))
    .map((entry) => ({ ...entry, key: '' }));
  return {
    version: MEMORY_VERSION,
    calls: [...calls, ...[...replaced, ...idle].slice(0, MAX_IDLE_VALUES)],
    fields: fields.map((field) => {
      // The memory is saved before an apply, which may fail, so the cluster may still hold one of the earlier texts.
      // The earlier texts of a renewed value are forgotten: if a rollback brings one back, it must be taken over again.
      const isRenewed = field.calls.some(({ key }) => RENEWALS.includes(decisions.get(key)?.reason));
      const earlier = isRenewed ? [] : (written.get(placeOf(field)) ?? []);
      const digests = new Set([fingerprintOf(finalText(field, pins)), ...earlier]);
      return {
        object: field.object,
        steps: field.steps,
        hook: field.hook,
        written: [...digests].slice(0, WRITTEN_TEXTS),
      };
    }),
    pins,
    render: renderDigest(pass),
  };
}
