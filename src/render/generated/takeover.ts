import { KeelsonError } from '../../core/errors.js';
import { jsonEqual } from '../../core/json.js';
import { refOf } from '../../core/object.js';
import type { ChartFile, RecordedChart, ReleaseContent } from '../../core/release.js';
import type { Pass } from '../builtin/renderer.js';
import type { Document } from '../documents.js';
import type { LookupQuery } from '../types.js';
import type { EarlierObjects } from './earlier.js';
import { differingFields, isSecretData, textAt } from './fields.js';
import { fingerprintOf, type Memory, type Pin } from './memory.js';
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

const CHECKSUM = /\b[\da-f]{64}\b/g;

/** Whether the last revision came from the chart that is rendered now. A record holds no subcharts. */
export function sameChart(ours: RecordedChart, recorded: RecordedChart): boolean {
  const digest = (files: ChartFile[] = []) =>
    fingerprintOf(...files.map(({ name, data }) => `${name} ${Buffer.from(data).toString('latin1')}`).sort());
  return (
    ours.metadata.name === recorded.metadata.name &&
    ours.metadata.version === recorded.metadata.version &&
    digest(ours.templates) === digest(recorded.templates)
  );
}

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

/**
 * Learns what the last revision generated, by rendering what it rendered: `context.run` has its values. Since the
 * inputs are the same, whatever then differs in a place that varies is chance, and no real change.
 */
export async function takeOver(context: Resolving, previous: ReleaseContent): Promise<Memory> {
  const { memory, earlier } = context;
  let resolution: Resolution;
  try {
    resolution = await resolve(context, await probeWithMemory(context));
  } catch (error) {
    // The old values may no longer render, on a newer cluster for one. Then there is nothing to learn from them.
    if (error instanceof KeelsonError && error.code.startsWith('template-')) return memory;
    throw error;
  }
  const { pass, fields } = resolution;
  const found = fields.flatMap((field) => {
    const { live, recorded } = resolution.earlier.get(field.id) ?? {};
    const texts = [live, recorded].flatMap((text) => text ?? []);
    if (texts[0] === finalText(field, resolution.pins) || texts.some((text) => wroteText(memory, field, text)))
      return [];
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
  return toMemory({ ...resolution, pins }, memory);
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

async function pinStrayChecksums({ run, fresh, earlier }: Resolving, { pass, fields }: Resolution): Promise<Pin[]> {
  const hides = (query: LookupQuery) => query.kind === 'Secret' && earlier.recorded(query) !== undefined;
  if (!pass.lookedUp.some(hides)) return [];
  let blind: Pass;
  try {
    blind = await run({ answer: fresh, hides });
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
