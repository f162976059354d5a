import { isJsonObject, type Json } from '../../core/data/json.js';
import type { Candidate } from './candidates.js';
import { isSecretData, placeOf } from './fields.js';
import { type Call, isBoundToArguments, isHash, partsOf } from './generators.js';
import type { Pin } from './memory.js';
import { type Replacement, readEdit } from './read-edit.js';
import { finalText, type Resolution, type Resolving } from './resolve.js';
import { visibleParts } from './search.js';
import type { TracedField } from './trace.js';
import { couldReturn, holdsHashFor } from './verify.js';

/** A field with generated values that was changed in the cluster. */
export interface Edit {
  field: TracedField;
  /** What we would write if it had not been. */
  ours: string;
  /** The pieces of `ours` that are generated, or stand in for what is. */
  generated: string[];
  recorded: string | undefined;
  edited: string;
  replacements: Replacement[];
  /** The calls whose new arguments ask for another certificate or hash than the edit has. */
  outdated: Call[];
}

/** A call's value after the edits, and where each changed part was read. */
export interface EditedValue extends Candidate {
  call: Call;
  sources: (Replacement & { field: TracedField })[];
}

/** The edits to follow, Secrets first. What is to be generated anew is overwritten. */
export function findEdits({ forces }: Resolving, deployed: Resolution): Edit[] {
  const { fields, earlier, pins, verdicts } = deployed;
  const landingsOf = ({ key }: Call) => fields.filter(({ calls }) => calls.some((call) => call.key === key));
  // A copy cannot outvote a Secret.
  const isInSecret = ({ call, part }: Replacement) =>
    landingsOf(call).some((field) => isSecretData(field) && visibleParts(field.text, call).includes(part));

  const edits = fields.flatMap((field): Edit[] => {
    const { recorded, edited } = earlier.get(field.id) ?? {};
    const ours = finalText(field, pins);
    if (edited === undefined || edited === ours) return [];
    const calls = field.calls.filter((call) => !forces(landingsOf(call)));
    if (calls.length === 0) return [];
    const base = recorded && calls.some((call) => visibleParts(recorded, call).length > 0) ? recorded : ours;
    const read = readEdit(base, edited, calls, base === field.text ? field.other.text : undefined);
    const replacements = isSecretData(field) ? read : read.filter((one) => !isInSecret(one));
    const outdated = calls.filter((call) => {
      if (!isBoundToArguments(call) || verdicts.get(call.key)?.kept) return false;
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

/** The value that each edited call now has. A field that holds nothing else says it best. */
export function editedValues(edits: Edit[], { pass, fields, verdicts }: Resolution): EditedValue[] {
  const all = edits
    .filter(({ outdated }) => outdated.length === 0)
    .flatMap(({ field, replacements }) => replacements.map((one) => ({ ...one, field })))
    // Text that was added next to a value may be no part of it, and must not spread to other fields.
    .filter(({ whole, found, was }) => whole || !found.includes(was))
    .toSorted((a, b) => Number(b.whole) - Number(a.whole));

  return pass.calls.flatMap((call) => {
    const own = all.filter((one) => one.call.key === call.key);
    const sources = own.filter((one) => own.find(({ part }) => part === one.part) === one);
    const value = withParts(call.value, sources);
    if (sources.length === 0 || (typeof value === 'number' && !Number.isSafeInteger(value))) return [];
    // An authority that was replaced without its key can sign nothing.
    const hasKey = fields.some(({ text }) => visibleParts(text, call).includes('Key'));
    const isKeyless = sources.some(({ part }) => part === 'Cert') && !hasKey;
    const unknown = isKeyless ? ['Key'] : (verdicts.get(call.key)?.kept?.unknown ?? []);
    return [{ call, value, unknown, edited: true, sources }];
  });
}
