// Start here. A chart that calls `randAlphaNum`, `genCA` or `now` renders differently each time, so under Helm each
// upgrade replaces its passwords. This folder makes these generator calls return what they returned before.
//
// First the chart is rendered with the values that the release's state remembers (memory.ts). If nothing has changed
// since the last apply, that is all. Otherwise keelson finds the fields that depend on each call (trace.ts), reads the
// earlier values out of the live objects and the last revision (candidates.ts), and renders with them (resolve.ts).
//
// Some texts, such as checksums, do not reveal the value behind them. The old text is then put back after the render,
// which is called a pin (pins.ts). Pins are mostly needed for a revision that Helm wrote (takeover.ts). Last, values
// that someone changed in the cluster are kept (follow.ts), and each value that does change is reported (report.ts).

import type { JsonObject } from '../../core/data/json.js';
import { isConsented } from '../../core/model/consent.js';
import type { RecordedChart, ReleaseContent, ReleaseId } from '../../core/model/release.js';
import type { SecretSink } from '../../core/model/secrets.js';
import type { Problem } from '../../core/problem.js';
import type { Pass, PassOptions } from '../builtin/renderer.js';
import type { RunState } from '../run-state.js';
import type { GeneratedHistory, GeneratedOutcome } from '../types.js';
import { EarlierObjects } from './earlier.js';
import { isSecretData, placeOf, textAt } from './fields.js';
import { followEdits } from './follow.js';
import { partsOf } from './generators.js';
import { fingerprintOf, type Memory, NO_MEMORY, readMemory } from './memory.js';
import { passwordTexts } from './passwords.js';
import { applyPins, pinnedText } from './pins.js';
import { sameChart } from './recorded-chart.js';
import { hasRenewable, isUnsafeToRenew, renewalOf } from './renewal.js';
import { reportChanges, reportExpiry, reportLookups } from './report.js';
import { probeWithMemory, type ResolveContext, renderDigest, resolve, toMemory } from './resolve.js';
import { hasForeignText, mayHaveStrayChecksum, type PreviousRender, takeOver } from './takeover.js';
import { traceBySearch } from './trace.js';

interface StableValuesRequest {
  release: ReleaseId;
  history: GeneratedHistory | undefined;
  /** `false` generates new values in each run, as Helm does. */
  keep: boolean;
  chart: RecordedChart;
  state: RunState;
  secrets: SecretSink;
  /** Renders the release once. With `earlier`, it uses the values and the chart of an earlier revision. */
  run(options: PassOptions, earlier?: { values: JsonObject; chart?: RecordedChart }): Promise<Pass>;
}

interface StableRender extends Pass {
  generated: GeneratedOutcome;
  problems: Problem[];
}

const UNCHANGED = { changes: [], freshFields: [] };

/** Renders a chart so that its passwords, certificates and dates come out as they did before. */
export async function renderWithStableValues(request: StableValuesRequest): Promise<StableRender> {
  const { release, history, keep, state, run } = request;
  if (!history) {
    const pass = await run({});
    const documents =
      pass.calls.length > 0 ? pass.documents.filter(({ kind }) => kind === 'Secret' || kind.endsWith('List')) : [];
    const inSecrets = traceBySearch({ ...pass, documents }).filter(isSecretData);
    request.secrets.add(inSecrets.flatMap(({ calls }) => calls.flatMap(partsOf).map(([, text]) => text)));
    return { ...pass, generated: UNCHANGED, problems: [] };
  }

  const { previous } = history;
  const stored = keep ? readMemory(history.remembered) : NO_MEMORY;
  const takenOver = previous && state.takenOver?.manifest === previous.manifest ? state.takenOver.memory : undefined;
  let context: ResolveContext = {
    run,
    earlier: new EarlierObjects(history, release.namespace),
    memory: takenOver ?? stored,
    forces: forcing(request, history),
  };
  const probe = await probeWithMemory(context);
  const pinned = { ...probe, documents: applyPins(probe.documents, context.memory.pins) };
  const hasStray = keep && mayHaveStrayChecksum(pinned, previous);
  const mayForce = history.refresh || history.regenerate || history.renew;
  if (!hasStray && probe.calls.length === 0 && context.memory.pins.length === 0) {
    return finish(request, probe, context.memory, { ...UNCHANGED, problems: [] });
  }
  if (!hasStray && !mayForce && (await isAsRemembered(probe, context))) {
    return finish(request, probe, context.memory, { ...UNCHANGED, problems: [] });
  }

  let resolution = await resolve(context, probe);
  const isForeign = keep && !takenOver && (hasStray || hasForeignText(resolution, stored));
  if (isForeign && previous) {
    // This happens once in each run. The run's first render has the last revision's number, so it can reproduce it.
    const memory = await takeOver(context, previous, previousRenders(request, previous));
    state.takenOver = { manifest: previous.manifest, memory };
    context = { ...context, memory: state.takenOver.memory };
    resolution = await resolve(context, await probeWithMemory(context));
  }
  resolution = await followEdits(context, resolution);
  const memory = toMemory(resolution, context.memory);
  return finish(request, resolution.pass, memory, reportChanges(resolution, context.memory, release));
}

/** The ways to render the last revision again, best first: with its recorded chart, then with the current one. */
function previousRenders(
  { run, chart }: StableValuesRequest,
  { values, chart: recorded }: ReleaseContent,
): PreviousRender[] {
  const exact = sameChart(chart, recorded);
  const withOurChart = { run: (options: PassOptions) => run(options, { values }), exact };
  if (exact || !recorded.templates?.length) return [withOurChart];
  return [{ run: (options) => run(options, { values, chart: recorded }), exact }, withOurChart];
}

function forcing(
  { release, keep }: StableValuesRequest,
  { regenerate, refresh, renew }: GeneratedHistory,
): ResolveContext['forces'] {
  return (fields) => {
    if (!keep) return 'setting';
    if (fields.some(({ object }) => isConsented(regenerate, release, object))) return 'regenerate';
    if (refresh && fields.length > 0 && !isUnsafeToRenew(fields)) return 'refresh';
    return renew && renewalOf(fields, renew);
  };
}

/** Whether the render and the cluster are both as the memory describes them. This common case needs no more renders. */
async function isAsRemembered(probe: Pass, { memory, earlier }: ResolveContext): Promise<boolean> {
  if (memory.render !== renderDigest(probe)) return false;
  const agreements = memory.fields.map(async (field) => {
    const namePlace = placeOf({ object: field.object, steps: ['metadata', 'name'] });
    const namePin = memory.pins.find((pin) => placeOf(pin) === namePlace);
    const object = { ...field.object, name: (namePin && pinnedText(field.object.name, namePin)) ?? field.object.name };
    const text = textAt((await earlier.readLive(object, field.hook)) ?? earlier.recorded(object), field);
    return text !== undefined && fingerprintOf(text) === field.written[0];
  });
  return (await Promise.all(agreements)).every(Boolean);
}

async function finish(
  { release, keep, secrets, history }: StableValuesRequest,
  pass: Pass,
  memory: Memory,
  { problems, ...outcome }: ReturnType<typeof reportChanges>,
): Promise<StableRender> {
  secrets.add(memory.calls.flatMap((call) => (call.secret ? partsOf(call).map(([, text]) => text) : [])));
  secrets.add(memory.pins.filter(isSecretData).flatMap(({ replace }) => replace.map(([, theirs]) => theirs)));
  const shouldStore = keep && memory.calls.length + memory.pins.length > 0;
  const documents = applyPins(pass.documents, memory.pins);
  return {
    ...pass,
    documents,
    generated: {
      ...outcome,
      memory: shouldStore ? memory : undefined,
      passwords: passwordTexts(memory, documents),
      renewable: keep && hasRenewable(memory),
    },
    problems: [
      ...problems,
      ...reportExpiry(memory, pass.calls, release),
      ...(await reportLookups(pass, history, release)),
    ],
  };
}
