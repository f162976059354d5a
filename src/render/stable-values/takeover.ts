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
  type Resolving,
  resolve,
  toMemory,
  wroteText,
} from './resolve.js';
import type { TracedField } from './trace.js';
import { holdsHashFor } from './verify.js';

const CHECKSUM = /\b[\da-f]{64}\b/g;

/** Whether a field that holds a generated value has a text in the cluster that is not of our making. */
export function hasForeignText({ fields, earlier, pins }: Resolution, memory: Memory): boolean {
  return fields.some((field) => {
    const { live, recorded = live } = earlier.get(field.id) ?? {};
    return recorded !== undefined && recorded !== finalText(field, pins) && !wroteText(memory, field, recorded);
  });
}

/**
 * A chart that finds its password by `lookup` generates nothing once it is installed. But Helm's first render took
 * the checksum of a second, discarded password, which no later render arrives at.
 */
export function mayHaveStrayChecksum({ lookedUp, documents }: Pass, previous: ReleaseContent | undefined): boolean {
  if (!previous || !lookedUp.some(({ kind }) => kind === 'Secret')) return false;
  const isNew = (sum: string) => !previous.manifest.includes(sum);
  return documents.some(({ hook, text }) => !hook && text.match(CHECKSUM)?.some(isNew));
}

/** One way to render the last revision again. */
export interface Reenactment {
  run: Resolving['run'];
  /** Whether the chart is the very same. Otherwise a certificate or a hash may differ for a reason. */
  exact: boolean;
}

/** Learns what the last revision generated, in the first way that renders. */
export async function takeOver(context: Resolving, previous: ReleaseContent, ways: Reenactment[]): Promise<Memory> {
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
    return learn(asBefore, resolution, previous, exact);
  }
  return context.memory;
}

/** Since the inputs are those of the last revision, whatever differs in a place that varies is chance. */
async function learn(
  context: Resolving,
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
  // Helm may have run since, and arrived at our own text.
  const isNeedless = (pin: Pin) =>
    textAt(earlier.recorded(pin.object), pin) === textAt(findObject(pass.documents, pin.object), pin);
  const carried = resolution.pins.filter((pin) => !isReplaced(pin) && !isNeedless(pin));
  // If a subchart was edited, a checksum over its Secret or ConfigMap has changed for real.
  const sameData = hasRecordedData(applyPins(pass.documents, [...carried, ...found]), earlier);
  const pins = [...carried, ...found.filter((pin) => sameData || isSecretData(pin))];
  const calls = pass.calls.filter((call) => wasDeployed(call, { ...resolution, pins }));
  return toMemory({ ...resolution, pass: { ...pass, calls }, pins }, memory);
}

/** Whether a certificate or hash in a text was made for other arguments than ours. */
function hasOtherArguments({ calls }: TracedField, text: string, { verdicts }: Resolution): boolean {
  const renewed = calls.filter(({ key }) => !verdicts.get(key)?.kept);
  // The hash of a password that was thrown away cannot be checked.
  if (renewed.length > 0 && renewed.every(isHash)) return !renewed.every((call) => holdsHashFor(call, text));
  return renewed.some(({ key, value }) => isJsonObject(value) && verdicts.get(key)?.reason === 'arguments');
}

/** A value that is neither recovered nor pinned is new in this run, and must not pass for a remembered one. */
function wasDeployed({ key }: Call, { verdicts, fields, earlier, pins }: Resolution): boolean {
  const own = fields.filter(({ calls }) => calls.some((call) => call.key === key));
  const isAsBefore = (field: TracedField) => {
    const { live, recorded } = earlier.get(field.id) ?? {};
    return [live, recorded].includes(finalText(field, pins));
  };
  return verdicts.get(key)?.kept !== undefined || own.length === 0 || own.some(isAsBefore);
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

async function pinStrayChecksums({ run, earlier }: Resolving, { pass, fields }: Resolution): Promise<Pin[]> {
  const hides = (query: LookupQuery) => query.kind === 'Secret' && earlier.recorded(query) !== undefined;
  if (!pass.lookedUp.some(hides)) return [];
  let blind: Pass;
  try {
    blind = await run({ hides });
  } catch (error) {
    // Such charts refuse to upgrade without their Secret. An upgrade had no second password either.
    if (error instanceof KeelsonError) return [];
    throw error;
  }
  if (blind.calls.length === 0) return [];
  const traced = new Set(fields.map(({ id }) => id));
  return differingFields(pass.documents, blind.documents).flatMap((field) => {
    const recorded = textAt(earlier.recorded(field.object), field);
    if (traced.has(field.id) || recorded === undefined || recorded === field.text) return [];
    return field.text.match(CHECKSUM)?.[0] === field.text ? (pinTo(field, recorded) ?? []) : [];
  });
}
