import { expect, test } from 'vitest';
import type { KubeObject } from '../../src/core/model/object.js';
import type { Transform } from '../../src/stack/model.js';
import { parseObjects } from '../../src/yaml/manifest.js';
import { chartFolder, helmTemplate, object, render } from './chart-harness.js';

const HOOK = '  annotations: {helm.sh/hook: pre-install}\n';
const make = (kind: string, name: string, annotations?: Record<string, string>): KubeObject => ({
  apiVersion: 'v1',
  kind,
  metadata: annotations ? { name, annotations } : { name },
});

test('transforms reach objects, hooks and CRDs, and leave the text of the others alone', async () => {
  const chart = chartFolder({
    'templates/a.yaml': `# stays\n${object('Service', 'same')}---\n${object('Secret', 'edit')}---\n${object('Pod', 'drop')}`,
    'templates/hook.yaml': object('Job', 'edit', HOOK),
    'crds/a.yaml': object('CustomResourceDefinition', 'edit'),
  });
  const transforms: Transform[] = [
    {
      type: 'each',
      run(one, { release }) {
        if (one.metadata.name === 'edit') one.metadata.labels = { in: release.namespace, tricky: 'yes' };
        return one.metadata.name === 'drop' ? null : one;
      },
    },
    { type: 'all', description: 'add', run: async (all) => [...all, make('Namespace', 'added')] },
  ];
  const { rendered } = await render(chart, { release: { transforms } });
  const labels = { in: 'ns', tricky: 'yes' };
  expect(rendered.objects.map(({ metadata }) => metadata)).toEqual([
    { name: 'added' },
    { name: 'edit', labels },
    { name: 'same' },
  ]);
  expect(rendered.manifest).toContain(`# Source: web/templates/a.yaml\n# stays\n${object('Service', 'same')}`);
  for (const text of [rendered.hooks[0]?.manifest, rendered.crds[0]?.text]) {
    expect(parseObjects(text ?? '')).toMatchObject([{ metadata: { labels } }]);
  }
});

test('a broken file in crds/ is reported even where CRDs are moved among the templates', async () => {
  const chart = chartFolder({
    'templates/crds/a.yaml': object('CustomResourceDefinition', 'a'),
    'crds/b.yaml': 'metadata: {name: b}',
  });
  const { problems } = await render(chart, { release: { gathersCrds: true } });
  expect(problems).toMatchObject([{ severity: 'error', code: 'invalid-manifest', file: 'web/crds/b.yaml' }]);
});

test('objects are exactly what the manifest says, to the last line break', async () => {
  const chart = chartFolder({ 'templates/a.yaml': object('ConfigMap', 'a', 'data:\n  kept: |+\n    text\n') });
  const { rendered } = await render(chart);
  expect(rendered.objects).toEqual(parseObjects(rendered.manifest));
});

test('a source that is no chart gets hooks, install order, and metadata that Helm accepts', async () => {
  const objects = [make('Service', 'b'), make('Job', 'h', { 'helm.sh/hook': 'post-install' }), make('Namespace', 'a')];
  const { rendered } = await render('', { release: { source: { type: 'manifests', files: [], objects } } });
  expect(rendered.objects).toEqual([objects[2], objects[0]]);
  expect(rendered.hooks).toMatchObject([{ name: 'h', events: ['post-install'] }]);
  const asChart = chartFolder({
    'Chart.yaml': JSON.stringify(rendered.chart.metadata),
    'templates/a.yaml': rendered.manifest,
  });
  expect(parseObjects(await helmTemplate(asChart))).toEqual(rendered.objects);
});
