import { isJsonObject, type Json } from '../../core/data/json.js';
import type { Candidate } from './candidates.js';
import { isSecretData, placeOf } from './fields.js';
import { type Call, isBoundToArguments, isHash, partsOf } from './generators.js';
import type { Pin } from './memory.js';
import { type Replacement, readEdit } from './read-edit.js';
import { finalText, type Resolution, type ResolveContext } from './resolve.js';
import { visibleParts } from './search.js';
import type { TracedField } from './trace.js';
import { couldReturn, holdsHashFor } from './verify.js';

/** A field with generated values that was changed in the cluster. */
export interface Edit {
  field: TracedField;
  /** What keelson would write into the field without the edit. */
  ours: string;
  /** The pieces of `ours` that are generated or pinned. */
  generated: string[];
  recorded: string | undefined;
  edited: string;
  replacements: Replacement[];
  /** The calls whose arguments have changed, so that the edited certificate or hash no longer fits them. */
  outdated: Call[];
}

/** A call's value after the edits, and where each changed part was read. */
export interface EditedValue extends Candidate {
  call: Call;
  sources: (Replacement & { field: TracedField })[];
}

/** Finds the edits to keep, those in Secrets first. An edit to a value that must be generated again is not kept. */
export function findEdits({ forces }: ResolveContext, deployed: Resolution): Edit[] {
  const { fields, earlier, pins, decisions } = deployed;
  const fieldsOf = ({ key }: Call) => fields.filter(({ calls }) => calls.some((call) => call.key === key));
  // Where a Secret holds the value, an edit to a copy outside any Secret does not count.
  const isInSecret = ({ call, part }: Replacement) =>
    fieldsOf(call).some((field) => isSecretData(field) && visibleParts(field.text, call).includes(part));

  const edits = fields.flatMap((field): Edit[] => {
    const { recorded, edited } = earlier.get(field.id) ?? {};
    const ours = finalText(field, pins);
    if (edited === undefined || edited === ours) return [];
    const calls = field.calls.filter((call) => !forces(fieldsOf(call)));
    if (calls.length === 0) return [];
    const base = recorded && calls.some((call) => visibleParts(recorded, call).length > 0) ? recorded : ours;
    const read = readEdit(base, edited, calls, base === field.text ? field.other.text : undefined);
    const replacements = isSecretData(field) ? read : read.filter((one) => !isInSecret(one));
    const outdated = calls.filter((call) => {
      if (!isBoundToArguments(call) || decisions.get(call.key)?.kept) return false;
      if (isHash(call)) return !holdsHashFor(call, edited);
      return visibleParts(ours, call).length > 0 && !fitsArguments(call, deployed);
    });
    return [{ field, ours, generated: generatedPieces(field, pins), recorded, edited, replacements, outdated }];
  });
  return edits.toSorted((a, b) => Number(isSecretData(b.field)) - Number(isSecretData(a.field)));
}

function generatedPieces(field: TracedField, pins: Pin[]): string[] {
  const wordsOf = (text: string) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const fixed = new Set(wordsOf(field.other.text));
  const ours = finalText(field, pins);
  return [
    ...wordsOf(ours).filter((word) => !fixed.has(word)),
    ...field.calls.flatMap(partsOf).map(([, text]) => text),
    ...(pins.find((pin) => placeOf(pin) === placeOf(field))?.replace.map(([, theirs]) => theirs) ?? []),
  ].filter((piece) => ours.includes(piece));
}

/** Whether the certificate or ciphertext that the cluster has is one that the call could return. */
function fitsArguments(call: Call, { fields, earlier }: Resolution): boolean {
  const found = fields.flatMap((field) => readEdit(field.text, earlier.get(field.id)?.edited ?? field.text, [call]));
  const value = withParts(call.value, found);
  return found.length > 0 && couldReturn(call, value, { unknown: [], isShown: () => false });
}

function withParts(value: Json, replacements: Replacement[]): Json {
  if (isJsonObject(value)) return { ...value, ...Object.fromEntries(replacements.map((one) => [one.part, one.found])) };
  const text = replacements[0]?.found ?? String(value);
  return typeof value === 'number' ? Number(text) : text;
}

/** The new value of each edited call. A field that holds only this value is the most reliable source. */
export function editedValues(edits: Edit[], { pass, fields, decisions }: Resolution): EditedValue[] {
  const all = edits
    .filter(({ outdated }) => outdated.length === 0)
    .flatMap(({ field, replacements }) => replacements.map((one) => ({ ...one, field })))
    // Text that was added next to a value may not be part of it, and must not spread to other fields.
    .filter(({ whole, found, was }) => whole || !found.includes(was))
    .toSorted((a, b) => Number(b.whole) - Number(a.whole));

  return pass.calls.flatMap((call) => {
    const own = all.filter((one) => one.call.key === call.key);
    const sources = own.filter((one) => own.find(({ part }) => part === one.part) === one);
    const value = withParts(call.value, sources);
    if (sources.length === 0 || (typeof value === 'number' && !Number.isSafeInteger(value))) return [];
    // If a CA's certificate was replaced and its key was not, the CA can no longer sign.
    const hasKey = fields.some(({ text }) => visibleParts(text, call).includes('Key'));
    const isKeyless = sources.some(({ part }) => part === 'Cert') && !hasKey;
    const unknown = isKeyless ? ['Key'] : (decisions.get(call.key)?.kept?.unknown ?? []);
    return [{ call, value, unknown, edited: true, sources }];
  });
}
