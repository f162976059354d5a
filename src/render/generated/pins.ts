import { cloneJson, isJsonObject, jsonEqual, setOwn } from '../../core/json.js';
import { type KubeObject, refOf } from '../../core/object.js';
import { type Document, parseDocument, writeDocument } from '../documents.js';
import { type Field, isEncoded, sameObject, stepInto, textAt } from './fields.js';
import type { Pin } from './memory.js';
import { fitsOutline, outlineOf } from './outline.js';

// A checksum, a date or a hashed password does not give back the value it was made from. Where the same inputs
// made the last revision, its text is pinned to ours instead. Any change to what ours is made from ends the pin.

/** A piece this long is the same value wherever it shows. */
const DISTINCTIVE_LENGTH = 12;
const MAX_LENGTH_CHANGE = 16;
/** A time printed with no layout. Go's has a zone of its own, and ends in a reading of the monotonic clock. */
const PRINTED_TIME = /\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+ [+-]\d{4} [\w+-]+(?: m=[+-][\d.]+)?/;

/** A pin that turns a field into `earlier`, if they differ only where the field varies. */
export function pinTo({ object, steps, text, other }: Field, earlier: string): Pin | undefined {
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

/** `undefined` if the text no longer holds what was pinned. */
export function pinnedText(text: string, { replace }: Pin): string | undefined {
  if (!replace.every(([ours]) => ours !== '' && text.includes(ours))) return undefined;
  return replace.reduce((result, [ours, theirs]) => result.replaceAll(ours, () => theirs), text);
}

/** A pin for a field that has none of its own, but holds a piece that is pinned in another. */
export function borrowPin({ object, steps, text }: Field, pins: Pin[]): Pin | undefined {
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
    // Editing the text keeps it as Helm had it, but a piece may be folded, escaped or repeated there.
    const edited = parseDocument(document.source, text);
    return jsonEqual(edited.objects, objects) ? edited : objects.map((one) => writeDocument(document.source, one));
  });
}

/** Changes the object, and returns the replacements that should do the same to its text. */
function edit(object: KubeObject, pin: Pin): Pin['replace'] {
  const [parent, last = ''] = [pin.steps.slice(0, -1).reduce(stepInto, object), pin.steps.at(-1)];
  const [before, pinned] = [stepInto(parent, last), pinnedText(textAt(object, pin) ?? '', pin)];
  if (pinned === undefined) return [];
  const text = isEncoded(pin) ? Buffer.from(pinned).toString('base64') : pinned;
  const after = typeof before === 'number' && Number.isFinite(Number(text)) ? Number(text) : text;
  if (Array.isArray(parent) && typeof last === 'number') parent[last] = after;
  else if (isJsonObject(parent) && typeof last === 'string') setOwn(parent, last, after);
  return isEncoded(pin) ? [[String(before), text]] : pin.replace;
}
