// Recovers the generated values of a revision that keelson has no memory of, usually because Helm wrote it.
//
// That revision is rendered again from the chart and the values in its record. The inputs are the same, so wherever a
// generated field differs from the recorded one, chance is the only cause. What cannot be read back is then pinned.

import { isJsonObject, jsonEqual } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { refOf } from '../../core/model/object.js';
import type { ReleaseContent } from '../../core/model/release.js';
import type { Pass } from '../builtin/renderer.js';
import type { Document } from '../documents.js';
import type { LookupQuery } from '../types.js';
import type { EarlierObjects } from './earlier.js';
import { differingFields, isSecretData, textAt } from './fields.js';
import { type Call, isHash } from './generators.js';
import type { Memory, Pin } from './memory.js';
import { applyPins, findObject, pinTo } from './pins.js';
import {
  finalText,
  probeWithMemory,
  type Resolution,
  type ResolveContext,
  resolve,
  toMemory,
  wroteText,
} from './resolve.js';
import type { TracedField } from './trace.js';
import { holdsHashFor } from './verify.js';

const CHECKSUM = /\b[\da-f]{64}\b/g;

/** Whether a field with a generated value was deployed with a text that keelson did not write. */
export function hasForeignText({ fields, earlier, pins }: Resolution, memory: Memory): boolean {
  return fields.some((field) => {
    const { live, recorded = live } = earlier.get(field.id) ?? {};
    return recorded !== undefined && recorded !== finalText(field, pins) && !wroteText(memory, field, recorded);
  });
}

/**
 * Whether a checksum may differ from the recorded one for no real reason. A chart that finds its password with `lookup`
 * generates nothing once it is installed. But during the install, Helm rendered the Secret a second time for the
 * checksum, with another password that it then discarded. No later render can reproduce that checksum.
 */
export function mayHaveStrayChecksum({ lookedUp, documents }: Pass, previous: ReleaseContent | undefined): boolean {
  if (!previous || !lookedUp.some(({ kind }) => kind === 'Secret')) return false;
  const isNew = (sum: string) => !previous.manifest.includes(sum);
  return documents.some(({ hook, text }) => !hook && text.match(CHECKSUM)?.some(isNew));
}

/** One way to render the last revision again. */
export interface PreviousRender {
  run: ResolveContext['run'];
  /**
   * Whether the chart is exactly the one that was deployed. If not, a certificate or a hash may have really changed.
   */
  exact: boolean;
}

/** Recovers what the last revision generated, using the first of `ways` that renders without an error. */
export async function takeOver(
  context: ResolveContext,
  previous: ReleaseContent,
  ways: PreviousRender[],
): Promise<Memory> {
  for (const { run, exact } of ways) {
    const asBefore = { ...context, run, forces: () => undefined };
    let resolution: Resolution;
    try {
      resolution = await resolve(asBefore, await probeWithMemory(asBefore));
    } catch (error) {
      // Old templates and values may no longer render: on a newer cluster, or with newer subcharts.
      if (error instanceof KeelsonError && /^(template-|invalid-(manifest|chart))/.test(error.code)) continue;
      throw error;
    }
    return memoryFromPrevious(asBefore, resolution, previous, exact);
  }
  return context.memory;
}

/** Builds the memory from a render of the last revision, with a pin for each generated field that still differs. */
async function memoryFromPrevious(
  context: ResolveContext,
  resolution: Resolution,
  previous: ReleaseContent,
  exact: boolean,
): Promise<Memory> {
  const { memory, earlier } = context;
  const { pass, fields } = resolution;
  const found = fields.flatMap((field) => {
    const { live, recorded } = resolution.earlier.get(field.id) ?? {};
    const texts = [live, recorded].flatMap((text) => text ?? []);
    if (texts[0] === finalText(field, resolution.pins) || texts.some((text) => wroteText(memory, field, text)))
      return [];
    if (!exact && texts.some((text) => hasOtherArguments(field, text, resolution))) return [];
    return texts.flatMap((text) => pinTo(field, text) ?? []).slice(0, 1);
  });
  if (mayHaveStrayChecksum(pass, previous)) found.push(...(await pinStrayChecksums(context, resolution)));

  const isReplaced = (old: Pin) => found.some((pin) => jsonEqual([pin.object, pin.steps], [old.object, old.steps]));
  // Helm may have run since the pin was made, and written the same text that we render.
  const isNeedless = (pin: Pin) =>
    textAt(earlier.recorded(pin.object), pin) === textAt(findObject(pass.documents, pin.object), pin);
  const carried = resolution.pins.filter((pin) => !isReplaced(pin) && !isNeedless(pin));
  // If a subchart has changed, a checksum over its Secret or ConfigMap has really changed and must not be pinned.
  const sameData = hasRecordedData(applyPins(pass.documents, [...carried, ...found]), earlier);
  const pins = [...carried, ...found.filter((pin) => sameData || isSecretData(pin))];
  const calls = pass.calls.filter((call) => wasDeployed(call, { ...resolution, pins }));
  return toMemory({ ...resolution, pass: { ...pass, calls }, pins }, memory);
}

/** Whether a certificate or hash in a text was made for other arguments than ours. */
function hasOtherArguments({ calls }: TracedField, text: string, { decisions }: Resolution): boolean {
  const renewed = calls.filter(({ key }) => !decisions.get(key)?.kept);
  // The hash of a password that was thrown away cannot be checked.
  if (renewed.length > 0 && renewed.every(isHash)) return !renewed.every((call) => holdsHashFor(call, text));
  return renewed.some(({ key, value }) => isJsonObject(value) && decisions.get(key)?.reason === 'arguments');
}

/** A value that is neither recovered nor pinned is new in this run, and must not be stored as if it were deployed. */
function wasDeployed({ key }: Call, { decisions, fields, earlier, pins }: Resolution): boolean {
  const own = fields.filter(({ calls }) => calls.some((call) => call.key === key));
  const isAsBefore = (field: TracedField) => {
    const { live, recorded } = earlier.get(field.id) ?? {};
    return [live, recorded].includes(finalText(field, pins));
  };
  return decisions.get(key)?.kept !== undefined || own.length === 0 || own.some(isAsBefore);
}

function hasRecordedData(documents: Document[], earlier: EarlierObjects): boolean {
  return documents
    .flatMap(({ objects }) => objects)
    .filter(({ kind }) => kind === 'Secret' || kind === 'ConfigMap')
    .every((object) => {
      const recorded = earlier.recorded(refOf(object));
      return !recorded || ['data', 'stringData', 'binaryData'].every((key) => jsonEqual(object[key], recorded[key]));
    });
}

/**
 * Renders as if the release's Secrets did not exist. The checksums that then change are pinned to the recorded ones.
 */
async function pinStrayChecksums({ run, earlier }: ResolveContext, { pass, fields }: Resolution): Promise<Pin[]> {
  const hides = (query: LookupQuery) => query.kind === 'Secret' && earlier.recorded(query) !== undefined;
  if (!pass.lookedUp.some(hides)) return [];
  let withoutSecrets: Pass;
  try {
    withoutSecrets = await run({ hides });
  } catch (error) {
    // Some charts refuse to upgrade without their Secret. Helm's upgrade then generated no second password either.
    if (error instanceof KeelsonError) return [];
    throw error;
  }
  if (withoutSecrets.calls.length === 0) return [];
  const traced = new Set(fields.map(({ id }) => id));
  return differingFields(pass.documents, withoutSecrets.documents).flatMap((field) => {
    const recorded = textAt(earlier.recorded(field.object), field);
    if (traced.has(field.id) || recorded === undefined || recorded === field.text) return [];
    return field.text.match(CHECKSUM)?.[0] === field.text ? (pinTo(field, recorded) ?? []) : [];
  });
}
