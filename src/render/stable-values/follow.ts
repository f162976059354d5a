// Keeps a generated value that someone changed in the cluster, such as a password that was rotated with kubectl.
//
// The chart is rendered again with the edited value in place of the generated one, so that its copies, hashes and
// checksums change with it. If the value cannot be read out of the field, or if it would break the templates' YAML, the
// edited text is pinned instead.

import { stringifyExactJson } from '../../core/data/exact-json.js';
import { isJsonObject } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import type { Pass } from '../builtin/renderer.js';
import type { Document } from '../documents.js';
import { type Edit, type EditedValue, editedValues, findEdits } from './edits.js';
import { differingFields, isSecretData, placeOf } from './fields.js';
import { type Call, isHash } from './generators.js';
import { argumentsDigest } from './memory.js';
import type { Offer } from './offers.js';
import { holds, isAllGenerated, pinnedText, replacementsBetween } from './pins.js';
import { type Decision, type EditOutcome, finalText, type Resolution, type ResolveContext } from './resolve.js';
import { showsText } from './search.js';
import { trace } from './trace.js';

type Rendered = Pick<Resolution, 'pass' | 'decisions'>;

/** Turns a render of what was deployed into one that keeps the generated values as the cluster has them. */
export async function followEdits(context: ResolveContext, deployed: Resolution): Promise<Resolution> {
  const edits = findEdits(context, deployed);
  if (edits.length === 0) return deployed;
  const values = editedValues(edits, deployed);
  const taken: EditedValue[] = [];
  let rendered: Rendered = deployed;
  for (const value of values) {
    const trial = await renderWith([...taken, value], deployed, context);
    if (!trial || !isIntact(trial.pass, deployed, value)) continue;
    taken.push(value);
    rendered = trial;
  }
  const { pass, decisions } = rendered;
  const fields = taken.length > 0 ? await trace(context.run, pass, deployed.fields) : deployed.fields;
  const refused = values.filter((value) => !taken.includes(value));

  let pins = deployed.pins.filter((pin) => holds(pin, pass.documents));
  const earlier = new Map(deployed.earlier);
  const outcomes = new Map<string, EditOutcome>();
  for (const field of fields) {
    const uses = ({ call }: EditedValue) => field.calls.some(({ key }) => key === call.key);
    const rendering = finalText(field, pins);
    const copied = withCopies(rendering, refused.filter(uses));
    const edit = edits.find((one) => one.field.id === field.id);
    const { text, outcome } = edit ? textAfterEdit(edit, copied, values) : { text: copied, outcome: undefined };
    if (text !== rendering) {
      const pin = { object: field.object, steps: field.steps, replace: replacementsBetween(field.text, text) };
      pins = [...pins.filter((one) => placeOf(one) !== placeOf(field)), pin];
    }
    if (outcome) {
      outcomes.set(field.id, outcome);
      earlier.set(field.id, { ...earlier.get(field.id), live: edit?.edited });
    } else if (values.some(uses)) {
      outcomes.set(field.id, refused.some(uses) && copied === rendering ? 'stale' : 'follows');
    }
  }
  return { ...deployed, pass, decisions, fields, pins, earlier, edits: outcomes };
}

async function renderWith(
  values: EditedValue[],
  deployed: Resolution,
  { run }: ResolveContext,
): Promise<Rendered | undefined> {
  const edits = new Map(values.map((value) => [value.call.key, value]));
  const offerFor = (call: Call): Offer => {
    const edited = edits.get(call.key);
    if (edited) return { value: edited.value, when: 'always' };
    // A certificate stays as it is in the cluster, even if the CA that signed it was replaced.
    return {
      value: call.value,
      when: isJsonObject(call.value) ? 'always' : { argumentsDigest: argumentsDigest(call) },
    };
  };
  try {
    const pass = await run({ offers: new Map(deployed.pass.calls.map((call) => [call.key, [offerFor(call)]])) });
    const decisions = new Map<string, Decision>(deployed.decisions);
    for (const { key } of pass.calls) {
      const kept = edits.get(key);
      if (kept) decisions.set(key, { kept });
      else if (!pass.takenOffers.has(key)) decisions.set(key, { reason: 'arguments' });
    }
    return { pass, decisions };
  } catch (error) {
    // A template that does not quote a password breaks on some characters.
    if (error instanceof KeelsonError) return undefined;
    throw error;
  }
}

/** Whether the value arrived as plain text. A template that prints it without quotes could gain fields or objects. */
function isIntact({ documents }: Pass, deployed: Resolution, { sources }: EditedValue): boolean {
  const form = (all: Document[]) =>
    stringifyExactJson(
      all.map(({ objects }) => objects),
      (_key, value: unknown) => (typeof value === 'object' ? value : typeof value),
    );
  if (form(documents) !== form(deployed.pass.documents)) return false;
  const changed = differingFields(documents, deployed.pass.documents);
  if (!changed.every(({ id }) => deployed.fields.some((field) => field.id === id))) return false;

  const count = (text: string, piece: string) => text.split(piece).length;
  return sources.every(({ field, found }) => {
    const escaped = stringifyExactJson(found).slice(1, -1);
    const touched = documents.filter(({ text }, index) => text !== deployed.pass.documents[index]?.text);
    const survives = touched.every(
      ({ text, objects }) => count(text, found) <= count(stringifyExactJson(objects), escaped),
    );
    return survives && showsText(changed.find(({ id }) => id === field.id)?.text ?? '', found);
  });
}

/** For values that the templates could not take: replaces each plain copy of the old value with the new one. */
function withCopies(text: string, refused: EditedValue[]): string {
  return refused
    .flatMap(({ sources }) => sources.filter(({ whole }) => whole))
    .reduce((result, { was, found }) => result.replaceAll(was, () => found), text);
}

/**
 * Chooses the text of an edited field. `rendering` is what the templates produce with the edited values. An edit to the
 * part of the field that is not generated counts as drift.
 */
function textAfterEdit(edit: Edit, rendering: string, values: EditedValue[]): { text: string; outcome?: EditOutcome } {
  const { field, ours, generated, recorded, edited, replacements, outdated } = edit;
  if (outdated.length > 0) {
    // The hash of an old password is useless, but an edited key may be the only copy, so its loss is reported.
    return { text: rendering, outcome: outdated.every(isHash) || recorded === undefined ? undefined : 'lost' };
  }
  const isRead = replacements.length > 0;
  if (rendering === edited) return { text: rendering, outcome: 'kept' };
  if (!isSecretData(field) && !values.some(({ sources }) => sources.some((one) => one.field === field))) {
    return { text: rendering };
  }
  const removed = generated.filter((piece) => !edited.includes(piece));
  const isFollowed = isRead
    ? replacements.every(({ found }) => showsText(rendering, found)) && !removed.some((one) => rendering.includes(one))
    : removed.length === 0;
  if (isFollowed && !isAllGenerated(field)) return { text: rendering, outcome: isRead ? 'kept' : undefined };
  if (ours === recorded || isAllGenerated(field)) return { text: edited, outcome: 'kept' };
  if (recorded === undefined) return { text: rendering };
  const merged = pinnedText(ours, { replace: replacementsBetween(recorded, edited) });
  return merged === undefined ? { text: rendering, outcome: 'lost' } : { text: merged, outcome: 'kept' };
}
