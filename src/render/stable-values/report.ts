import { X509Certificate } from 'node:crypto';
import { stringAt } from '../../core/data/json.js';
import { consentFlag, isConsented } from '../../core/model/consent.js';
import { formatRef } from '../../core/model/object.js';
import type { ReleaseId } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import type { Pass } from '../builtin/renderer.js';
import type { GeneratedChange, GeneratedField, GeneratedHistory, GeneratedOutcome } from '../types.js';
import { encodeData, isEncoded, isSecretData, pathOf, placeOf } from './fields.js';
import { type Call, decoyOf } from './generators.js';
import type { Address, Memory } from './memory.js';
import { outlineOf } from './outline.js';
import { finalText, type Reason, type Resolution, wroteText } from './resolve.js';
import { blankOut, callFinder, partFinder } from './search.js';
import type { TracedField } from './trace.js';

const CERTIFICATE_WARNING_DAYS = 30;

const BECAUSE: Record<Reason, string> = {
  arguments: 'its arguments changed',
  regenerate: '--regenerate asks for it',
  refresh: 'sync renews values that reach no Secret',
  setting: "the release has generatedValues: 'fresh'",
  config: "the release's config changed",
  hook: 'it names a hook',
  lost: 'the present one cannot be recovered',
};

const toField = (address: Address): GeneratedField => ({ object: address.object, path: pathOf(address) });

/** The calls whose earlier value in a field is replaced, each with the reason. */
function replacedIn(field: TracedField, resolution: Resolution, memory: Memory): [Call, Reason][] {
  const { live, recorded } = resolution.earlier.get(field.id) ?? {};
  const [text, before] = [finalText(field, resolution.pins), live ?? recorded];
  const edit = resolution.edits?.get(field.id);
  if (edit !== 'lost' && (before === undefined || text === before)) return [];
  const visible = callFinder(field.calls)(field.text);
  if (edit === 'lost' || before === undefined)
    return [...visible, ...field.calls].slice(0, 1).map((call) => [call, 'lost']);
  const words = new Set(text.split(/[^A-Za-z0-9]+/));
  const onlyAdds = before.split(/[^A-Za-z0-9]+/).every((word) => word === '' || words.has(word));
  const pinEnded = text === field.text && memory.pins.some((pin) => placeOf(pin) === placeOf(field));
  const isOurs = [before, recorded ?? before].some((one) => wroteText(memory, field, one)) && !pinEnded;
  const partsSeenBefore = partFinder(before);
  const dropsNone = !resolution.idle.some(({ places }) => places.includes(placeOf(field)));

  return (visible.length > 0 ? visible : field.calls).flatMap((call): [Call, Reason][] => {
    const decision = resolution.decisions.get(call.key);
    // The plan lists the hooks that run, by their new names.
    if (!decision || (decision.reason === 'hook' && field.hook)) return [];
    if (!decision.kept) {
      const isNew = decision.reason === 'lost' && (onlyAdds || (isOurs && dropsNone && !hadCall(memory, field, call)));
      return isNew ? [] : [[call, decision.reason]];
    }
    const stays = edit !== undefined || text === recorded || isOurs || onlyAdds || partsSeenBefore(call).length > 0;
    return stays || !isSecretData(field) ? [] : [[call, 'lost']];
  });
}

/** Whether the field already held at least as many values of this function as it does now. */
function hadCall(memory: Memory, field: TracedField, { name }: Call): boolean {
  const before = memory.calls.filter((entry) => entry.name === name && entry.places.includes(placeOf(field)));
  return before.length >= field.calls.filter((call) => call.name === name).length;
}

/** Says which generated values change. `memory` is what was known before the render. */
export function reportChanges(
  resolution: Resolution,
  memory: Memory,
  release: ReleaseId,
): Omit<GeneratedOutcome, 'memory'> & { problems: Problem[] } {
  const replaced = new Map<string, { name: string; reason: Reason; fields: TracedField[] }>();
  for (const field of resolution.fields) {
    for (const [{ key, name }, reason] of replacedIn(field, resolution, memory)) {
      replaced.set(key, { name, reason, fields: [...(replaced.get(key)?.fields ?? []), field] });
    }
  }
  const changes: GeneratedChange[] = [];
  const problems: Problem[] = [];
  for (const { name, reason, fields } of replaced.values()) {
    const where = fields.find(isSecretData) ?? fields[0];
    if (!where) continue;
    changes.push({ function: name, reason, fields: fields.map(toField) });
    const at = { object: formatRef(where.object), path: pathOf(where) };
    if (reason === 'lost' && isSecretData(where)) {
      problems.push({
        severity: 'error',
        code: 'generated-value-lost',
        message: `${at.object}: ${at.path} would be replaced by a new value of ${name}, since ${BECAUSE.lost}`,
        hint: `set the present value in the release's values, or pass ${consentFlag('regenerate', release, where.object)}`,
        ...at,
      });
    } else {
      problems.push({
        severity: reason === 'arguments' && isSecretData(where) ? 'warning' : 'notice',
        code: 'generated-value-changes',
        message: `${at.object}: ${at.path} gets a new value of ${name}, since ${BECAUSE[reason]}`,
        ...at,
      });
    }
  }
  problems.push(...resolution.fields.flatMap((field) => reportEdit(field, resolution)));
  const freshFields = resolution.fields.flatMap((field) => toFreshField(field, resolution));
  const followsEdits = [...(resolution.edits?.values() ?? [])].includes('follows');
  return { changes, problems, freshFields, ...(followsEdits && { followsEdits }) };
}

function reportEdit(field: TracedField, { edits }: Resolution): Problem[] {
  const at = { object: formatRef(field.object), path: pathOf(field) };
  const outcome = edits?.get(field.id);
  if (outcome === 'kept') {
    const message = `${at.object}: ${at.path} was changed in the cluster, and keeps that value`;
    return [{ severity: 'notice', code: 'generated-value-edited', message, ...at }];
  }
  if (outcome !== 'stale' || !isSecretData(field)) return [];
  const message = `${at.object}: ${at.path} is computed from a value that was changed in the cluster, and cannot follow it`;
  const hint = 'change this field in the cluster too, or choose a value of letters and digits';
  return [{ severity: 'warning', code: 'generated-value-stale', message, hint, ...at }];
}

function toFreshField(field: TracedField, { decisions, earlier, pins }: Resolution): GeneratedOutcome['freshFields'] {
  const text = finalText(field, pins);
  const { live, recorded } = earlier.get(field.id) ?? {};
  if (text === (live ?? recorded) || field.calls.every(({ key }) => decisions.get(key)?.kept)) return [];
  const decoys = field.calls.map((call) => ({ ...call, value: decoyOf(call) }));
  const stablePart = outlineOf(blankOut(field.text, field.calls), blankOut(field.other.text, decoys)).join('*');
  return [{ ...toField(field), value: isEncoded(field) ? encodeData(text) : text, stablePart }];
}

/** Warns of deployed certificates that expire soon, because keelson renews a certificate only when asked to. */
export function reportExpiry(memory: Memory, calls: Call[], release: ReleaseId): Problem[] {
  return memory.calls.flatMap(({ key, value, places, unknown }): Problem[] => {
    const pem = stringAt(value, 'Cert');
    if (pem === undefined) return [];
    const isInUse = calls.some((call) => call.key === key && stringAt(call.value, 'Cert') === pem);
    const fields = memory.fields.filter((field) => places.includes(placeOf(field)));
    const where = fields.find(isSecretData) ?? fields[0];
    if (!isInUse || !where || unknown.includes('Cert')) return [];
    const certificate = parseCertificate(pem);
    if (!certificate) return [];
    const end = new Date(certificate.validTo);
    const daysLeft = (end.getTime() - Date.now()) / (24 * 60 * 60 * 1000);
    if (daysLeft > CERTIFICATE_WARNING_DAYS) return [];
    const object = formatRef(where.object);
    const ends = `${daysLeft < 0 ? 'expired' : 'expires'} on ${end.toISOString().slice(0, 10)}`;
    return [
      {
        severity: 'warning',
        code: 'certificate-expiring',
        message: `${object}: the generated certificate ${certificate.subject ?? ''} ${ends}`,
        hint: `renew it with ${consentFlag('regenerate', release, where.object)}`,
        object,
      },
    ];
  });
}

/** A certificate that was set by hand may not be valid. */
function parseCertificate(pem: string): X509Certificate | undefined {
  try {
    return new X509Certificate(pem);
  } catch {
    return undefined;
  }
}

/**
 * `--regenerate` cannot renew a password that the chart reads back with `lookup`. Without this warning, the user could
 * believe that a leaked password was replaced.
 */
export async function reportLookups(
  { lookedUp, documents }: Pass,
  history: GeneratedHistory | undefined,
  release: ReleaseId,
): Promise<Problem[]> {
  if (!history?.regenerate) return [];
  const covered = documents
    .flatMap(({ objects }) => objects)
    .map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
      apiVersion,
      kind,
      name,
      namespace: namespace || release.namespace,
    }))
    .filter((ref) => ref.kind === 'Secret' && isConsented(history.regenerate, release, ref))
    .filter((ref) => lookedUp.some(({ kind, name }) => kind === ref.kind && name === ref.name));
  const live = await Promise.all(covered.map((ref) => history.readLive(ref)));
  return covered
    .filter((_, index) => live[index])
    .map((ref) => ({
      severity: 'warning',
      code: 'value-looked-up',
      message: `${formatRef(ref)}: --regenerate does not renew what the chart reads back from it with lookup`,
      hint: `set the new value in the release's values, or delete the Secret and pass ${consentFlag('regenerate', release, ref)} again`,
      object: formatRef(ref),
    }));
}
