import { expect, test } from 'vitest';
import { capabilitiesOf } from '../../../src/render/builtin/capabilities.js';
import { type RenderChartInput, renderChart } from '../../../src/render/builtin/render-chart.js';
import { buildChart } from '../../../src/render/chart/load.js';
import { argumentsDigest } from '../../../src/render/stable-values/memory.js';
import { chartYaml, INSTALL, object } from '../chart-harness.js';

async function inputOf(data: string, rest: Partial<RenderChartInput> = {}): Promise<RenderChartInput> {
  const texts = { 'Chart.yaml': chartYaml('web'), 'templates/a.yaml': object('ConfigMap', 'a', `data:\n  ${data}`) };
  const files = Object.entries(texts).map(([name, text]) => ({ name, data: new TextEncoder().encode(text) }));
  const chart = await buildChart(files, '/charts/web');
  const release = { name: 'rel', ...INSTALL };
  return { chart, values: {}, release, capabilities: capabilitiesOf(INSTALL), hasCluster: true, ...rest };
}

function outputOf({ outcome }) {
  expect(outcome.type).toBe('rendered');
  return outcome.output;
}

const dataOf = (result) => outputOf(result).documents[0].objects[0].data;

const LOOKUP = 'uid: {{ (lookup "v1" "Namespace" "" "shop").uid | default "none" }}';
const query = { apiVersion: 'v1', kind: 'Namespace', namespace: '', name: 'shop' };

test('input and result are plain data, and the input is not changed', async () => {
  const input = await inputOf(`${LOOKUP}{{ $_ := set .Values.db "port" 2 }}\n  id: {{ randAlpha 8 }}`, {
    values: { db: { port: 1 } },
    lookups: [{ query, found: { uid: 'u1' } }],
    generators: { offers: new Map(), generated: new Map() },
    watchedValues: [['db', 'port']],
  });
  const copy = structuredClone(input);
  const result = renderChart(copy);
  expect(copy).toEqual(input);
  expect(structuredClone(result)).toEqual(result);
  expect(dataOf(result).uid).toBe('u1');
});

test('a lookup with no answer is returned, and stops the render only if there is a cluster', async () => {
  const input = await inputOf(LOOKUP);
  expect(renderChart(input)).toMatchObject({ outcome: { type: 'incomplete' }, missedLookups: [query] });
  const offline = renderChart({ ...input, hasCluster: false });
  expect([dataOf(offline), offline.missedLookups]).toEqual([{ uid: 'none' }, [query]]);
});

test('the values that one render generated make another render the same', async () => {
  const input = await inputOf('id: id-{{ randAlpha 20 }}');
  const first = renderChart(input);
  expect(dataOf(renderChart(input))).not.toEqual(dataOf(first));
  const again = renderChart({ ...input, generators: { generated: first.newValues } });
  expect([dataOf(again), again.newValues.size]).toEqual([dataOf(first), 0]);
});

test('a generator call takes the first offer that suits its arguments', async () => {
  const input = await inputOf('id: id-{{ randAlpha 4 }}');
  const [call] = outputOf(renderChart(input)).calls;
  const offers = [
    { value: 'aaaa', when: { argumentsDigest: argumentsDigest({ ...call, args: [5] }) } },
    { value: 'too-long', when: 'could-return' },
    { value: 'cccc', when: 'could-return' },
    { value: 'dddd', when: 'always' },
  ];
  const result = renderChart({ ...input, generators: { offers: new Map([[call.key, offers]]) } });
  expect([dataOf(result), outputOf(result).takenOffers]).toEqual([{ id: 'id-cccc' }, new Map([[call.key, 2]])]);
});

test('a failed render still returns the values that it read and the texts that it computed', async () => {
  const input = await inputOf('a: {{ fail (upper .Values.password) }}', {
    values: { password: 'hunter2', other: 1 },
    watchedValues: [['password'], ['other']],
    logTextCalls: true,
  });
  expect(renderChart(input)).toMatchObject({
    outcome: { type: 'failed', error: { code: 'template-failed', file: '/charts/web/templates/a.yaml' } },
    valuesRead: [['password']],
    textCalls: [{ args: ['hunter2'], result: 'HUNTER2' }],
  });
});
