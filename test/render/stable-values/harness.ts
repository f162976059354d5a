import { expect } from 'vitest';
import { type Json, stringAt } from '../../../src/core/data/json.js';
import type { KubeObject } from '../../../src/core/model/object.js';
import type { ReleaseContent } from '../../../src/core/model/release.js';
import { assemble } from '../../../src/render/assemble.js';
import { parseHelmOutput } from '../../../src/render/helm-renderer.js';
import type { ClusterView, GeneratedHistory, RenderResult } from '../../../src/render/types.js';
import type { FileTree } from '../../support/temp.js';
import { chartFolder, chartYaml, helmTemplate, object, render, type Setup, yamlLayer } from '../chart-harness.js';

export interface Installed {
  previous: ReleaseContent;
  live: KubeObject[];
  remembered?: Json;
}

export const secret = (fields: string, name = 's') =>
  object('Secret', name, `stringData:\n${fields.replace(/^/gm, '  ')}\n`);
export const configMap = (fields: string, name = 'c') =>
  object('ConfigMap', name, `data:\n${fields.replace(/^/gm, '  ')}\n`);
export const chartOf = (files: FileTree, version = '1.0.0') =>
  chartFolder({
    'Chart.yaml': chartYaml('web').replace('1.0.0', version),
    'values.yaml': 'host: a\nlength: 16',
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`templates/${name}.yaml`, text])),
  });
export const CHECKSUM = configMap(
  'sum: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum | quote }}',
  'sum',
);

export function installed({ rendered, generated }: RenderResult): Installed {
  return {
    previous: rendered,
    live: rendered.objects,
    remembered: JSON.parse(JSON.stringify(generated.memory ?? null)),
  };
}

export async function installedByHelm(chart: string): Promise<Installed> {
  const context = { release: { name: 'rel', namespace: 'ns' }, environment: '', addedSource: '' };
  const content = await assemble({ ...parseHelmOutput(await helmTemplate(chart)), crds: [] }, [], context);
  const ours = await render(chart);
  return { previous: { ...ours.rendered, ...content }, live: content.objects };
}

export function over(
  chart: string,
  state: Installed | undefined,
  values = '',
  history: Partial<GeneratedHistory> = {},
  setup: Setup = {},
) {
  const find = ({ kind, name }: { kind: string; name: string }) =>
    state?.live.find((one) => one.kind === kind && one.metadata.name === name);
  const cluster: ClusterView = {
    context: 'test',
    kubeVersion: { gitVersion: 'v1.34.0', major: '1', minor: '34' },
    apiVersions: ['v1'],
    lookup: async (query) => find(query) ?? {},
  };
  const generated = { ...state, readLive: async (ref: { kind: string; name: string }) => find(ref), ...history };
  return render(chart, { ...setup, layers: [yamlLayer(values)], target: { generated, cluster } });
}

export const install = async (chart: string) => installed(await over(chart, undefined));

export function field(from: RenderResult | Installed, name: string, key: string): string {
  const found = ('live' in from ? from.live : from.rendered.objects).find((one) => one.metadata.name === name);
  const text = stringAt(found, 'stringData', key) ?? stringAt(found, 'data', key);
  if (text === undefined) throw new Error(`${name} has no ${key}`);
  return text;
}

export function expectUnchanged(result: RenderResult, state: Installed) {
  expect(result.rendered.objects).toEqual(state.live);
  expect(result.rendered.hooks.map(({ name }) => name)).toEqual(state.previous.hooks.map(({ name }) => name));
  expect(result.generated).toMatchObject({ changes: [], freshFields: [] });
  expect(result.problems).toEqual([]);
}
