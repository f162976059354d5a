// A checksum, a formatted date or a password's hash does not reveal the value that it was made from, so a render cannot
// reproduce it. A pin handles this after the render: "in this field, replace our text with that earlier text".
//
// Our text is the same in each render, because the values behind it are remembered. When one of its inputs really
// changes, our text changes too. The pin then no longer matches, and the field gets the new text.

import { cloneJson, isJsonObject, jsonEqual, objectAt, setOwn } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import { type Document, parseDocument, writeDocument } from '../documents.js';
import { encodeData, type Field, isBinary, isEncoded, isSecretData, sameObject, stepInto, textAt } from './fields.js';
import type { Pin } from './memory.js';
import { fitsOutline, outlineOf } from './outline.js';

/** A piece of this length does not occur by chance, so it is the same value wherever it appears. */
const DISTINCTIVE_LENGTH = 12;
const MAX_LENGTH_CHANGE = 16;
/** A time that is printed without a format. Go adds its own time zone, and a reading of the monotonic clock. */
const PRINTED_TIME = /\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+ [+-]\d{4} [\w+-]+(?: m=[+-][\d.]+)?/;

/** Whether a field has no fixed text. */
export function isAllGenerated({ text, other }: Field): boolean {
  return isBinary(text) || outlineOf(text, other.text).join('') === '';
}

/** A pin that turns the field's text into `earlier`, if the two differ only in the generated parts. */
export function pinTo(field: Field, earlier: string): Pin | undefined {
  const { object, steps, text, other } = field;
  if (isSecretData(field) && isAllGenerated(field) && text && earlier) {
    return { object, steps, replace: [[text, earlier]] };
  }
  const split = [text, other.text, earlier].map((one) => one.split('\n'));
  const byLine = split.every((lines) => lines.length === split[0]?.length);
  const [ours = [], others = [], theirs = []] = byLine ? split : [[text], [other.text], [earlier]];
  const replace: Pin['replace'] = [];
  for (const [index, line] of ours.entries()) {
    const old = theirs[index] ?? '';
    if (line === old) continue;
    const outline = outlineOf(line, others[index] ?? '');
    const [ourTime, otherTime, oldTime] = [line, others[index] ?? '', old].map((one) => PRINTED_TIME.exec(one)?.[0]);
    if (ourTime && oldTime && ourTime !== otherTime && fitsOutline(outline, old.replace(oldTime, ourTime))) {
      replace.push(line.replace(ourTime, oldTime) === old ? [ourTime, oldTime] : [line, old]);
      continue;
    }
    if (!fitsOutline(outline, old) || Math.abs(line.length - old.length) > MAX_LENGTH_CHANGE) return undefined;
    const varying = (whole: string) => whole.slice(outline[0]?.length, whole.length - (outline.at(-1)?.length ?? 0));
    const isClear = varying(line).length >= DISTINCTIVE_LENGTH || text.split(varying(line)).length === 2;
    replace.push(isClear ? [varying(line), varying(old)] : [line, old]);
  }
  const pin = { object, steps, replace };
  return pinnedText(text, pin) === earlier ? pin : undefined;
}

/**
 * The replacements that turn one text into another. Each is as short as it can be while it matches only one place, so
 * that the rest of the text may change later.
 */
export function replacementsBetween(ours: string, theirs: string): Pin['replace'] {
  const [ourLines, theirLines] = [ours.split('\n'), theirs.split('\n')];
  const lines = ourLines.map((line, index): [string, string] => [line, theirLines[index] ?? '']);
  const changed = lines.filter(([line, other]) => line !== other);
  const whole: [string, string] = [ours, theirs];
  if (isBinary(ours) || isBinary(theirs)) return [whole];
  const attempts = [changed.map(withoutCommonEnds), changed, [withoutCommonEnds(whole)]];
  return attempts.find((replace) => pinnedText(ours, { replace }) === theirs) ?? [whole];
}

/** Removes the words that both texts start and end with. At least one word of ours stays, to find the place by. */
function withoutCommonEnds(texts: [string, string]): [string, string] {
  const [ours = [], theirs = []] = texts.map((text) => text.match(/[\p{L}\p{N}]+|[^\p{L}\p{N}]/gu) ?? []);
  const room = Math.min(ours.length - 1, theirs.length);
  let [head, tail] = [0, 0];
  while (tail < room && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  while (head + tail < room && ours[head] === theirs[head]) head++;
  return [ours.slice(head, ours.length - tail).join(''), theirs.slice(head, theirs.length - tail).join('')];
}

/** `undefined` if the text no longer holds what was pinned. */
export function pinnedText(text: string, { replace }: Pick<Pin, 'replace'>): string | undefined {
  if (!replace.every(([ours]) => ours !== '' && text.includes(ours))) return undefined;
  return replace.reduce((result, [ours, theirs]) => result.replaceAll(ours, () => theirs), text);
}

/** A pin for a field that has none of its own, but contains a piece that is pinned in another field. */
export function pinFromOtherFields({ object, steps, text }: Field, pins: Pin[]): Pin | undefined {
  const pieces = new Map(pins.flatMap((pin) => pin.replace));
  const replace = [...pieces].filter(([ours]) => ours.length >= DISTINCTIVE_LENGTH && text.includes(ours));
  return replace.length > 0 ? { object, steps, replace } : undefined;
}

export function findObject(documents: Document[], ref: Pin['object']): KubeObject | undefined {
  for (const { objects } of documents) {
    const found = objects.find((object) => sameObject(refOf(object), ref));
    if (found) return found;
  }
  return undefined;
}

export function holds(pin: Pin, documents: Document[]): boolean {
  return pinnedText(textAt(findObject(documents, pin.object), pin) ?? '', pin) !== undefined;
}

export function applyPins(documents: Document[], pins: Pin[]): Document[] {
  return documents.flatMap((document) => {
    let { text } = document;
    const objects = document.objects.map((original) => {
      const own = pins.filter((pin) => sameObject(pin.object, refOf(original)));
      const object = own.length > 0 ? cloneJson(original) : original;
      for (const pin of own) {
        for (const [from, to] of edit(object, pin)) text = text.replaceAll(from, () => to);
      }
      return object;
    });
    if (jsonEqual(objects, document.objects)) return document;
    // Editing the YAML text keeps Helm's formatting. That fails where a piece is folded, escaped or repeated, or needs
    // quotes. The document is then written from the objects.
    const edited = parseIfValid(document.source, text);
    if (edited && jsonEqual(edited.objects, objects)) return edited;
    return objects.map((one) => writeDocument(document.source, one));
  });
}

function parseIfValid(source: string, text: string): Document | undefined {
  try {
    return parseDocument(source, text);
  } catch (error) {
    if (error instanceof KeelsonError) return undefined;
    throw error;
  }
}

/** Changes the object, and returns the replacements that should do the same to its text. */
function edit(object: KubeObject, pin: Pin): Pin['replace'] {
  const [parent, last = ''] = [pin.steps.slice(0, -1).reduce(stepInto, object), pin.steps.at(-1)];
  const [before, pinned] = [stepInto(parent, last), pinnedText(textAt(object, pin) ?? '', pin)];
  if (pinned === undefined) return [];
  if (isBinary(pinned) && isSecretData(pin) && !isEncoded(pin) && isJsonObject(parent)) {
    // `stringData` holds only text.
    delete parent[String(last)];
    object.data = { ...objectAt(object, 'data'), [String(last)]: encodeData(pinned) };
    return [];
  }
  const text = isEncoded(pin) ? encodeData(pinned) : pinned;
  const after = typeof before === 'number' && Number.isFinite(Number(text)) ? Number(text) : text;
  if (Array.isArray(parent) && typeof last === 'number') parent[last] = after;
  else if (isJsonObject(parent) && typeof last === 'string') setOwn(parent, last, after);
  return isEncoded(pin) ? [[String(before), text]] : pin.replace;
}
