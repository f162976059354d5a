import { describe, expect, test } from 'vitest';
import type { Json } from '../../../src/core/data/json.js';
import type { ListEdit, ValueLayer } from '../../../src/stack/model.js';
import { chartFolder, chartYaml, helmTemplate, prepare, render, template, yamlLayer } from '../chart-harness.js';

const chart = chartFolder({
  'Chart.yaml': chartYaml('web', 'dependencies: [{name: db, version: 1.x, alias: store}]'),
  'values.yaml': 'args: [a, b]\nenv: [{name: A, value: "1", keep: true}]\nblank: {}\ntext: x\nimage: {tag: a, name: b}',
  'charts/db/Chart.yaml': chartYaml('db'),
  'charts/db/values.yaml': 'flags: [x]',
  'templates/a.yaml': 'values: {{ toJson .Values }}',
});
const edits = (...listEdits: ListEdit[]): ValueLayer => ({
  type: 'data',
  values: {},
  listEdits,
  origin: { file: 'k.ts', line: 7 },
});

describe('list edits', () => {
  test("build on the chart's and subcharts' defaults, and store plain values that Helm renders the same", async () => {
    const layers = [
      edits(
        { operation: 'append', path: ['args'], items: ['c'] },
        { operation: 'prepend', path: ['store', 'flags'], items: ['w'] },
        { operation: 'merge', key: 'name', path: ['env'], items: [{ name: 'A', value: '2' }, { name: 'B' }] },
        { operation: 'append', path: ['blank'], items: [1] },
        { operation: 'append', path: ['not', 'there'], items: [1] },
      ),
      edits({ operation: 'append', path: ['args'], items: ['d'] }),
    ];
    const { values } = await prepare(chart, { layers });
    expect(values).toEqual({
      args: ['a', 'b', 'c', 'd'],
      store: { flags: ['w', 'x'] },
      env: [{ name: 'A', value: '2', keep: true }, { name: 'B' }],
      blank: [1],
      not: { there: [1] },
    });
    expect(await template(chart, { layers })).toBe(await helmTemplate(chart, ['--values=-'], JSON.stringify(values)));
  });

  test('start afresh above a null', async () => {
    const layers = [yamlLayer('args: null'), edits({ operation: 'append', path: ['args'], items: ['c'] })];
    expect((await prepare(chart, { layers })).values).toEqual({ args: ['c'] });
  });

  test.each<[ListEdit, string]>([
    [{ operation: 'append', path: ['text'], items: [] }, 'not a list'],
    [{ operation: 'merge', key: 'name', path: ['env'], items: [{}] }, 'no "name"'],
  ])('say where they cannot apply', async (edit, message) => {
    await expect(prepare(chart, { layers: [edits(edit)] })).rejects.toMatchObject({
      message: expect.stringContaining(message),
      file: 'k.ts',
      line: 7,
    });
  });
});

test('explains each value through three layers', async () => {
  const layers: ValueLayer[] = [
    yamlLayer('# base\nimage:\n  name: one\n  tag: one\nargs: [x]', 'base.yaml'),
    { type: 'data', values: { image: { tag: 'two' } }, origin: { file: 'k.ts', line: 3 } },
    yamlLayer('text: t\n---\nimage: {tag: three}', 'prod.yaml'),
    { type: 'set', flag: 'set', expression: 'args[1]=2', origin: { file: '--set' } },
  ];
  expect((await prepare(chart, { layers })).explainValues()).toEqual([
    { path: 'image.name', value: 'one', file: 'base.yaml', line: 3, overrides: [] },
    {
      path: 'image.tag',
      value: 'three',
      file: 'prod.yaml',
      line: 3,
      overrides: [
        { file: 'k.ts', line: 3, value: 'two' },
        { file: 'base.yaml', line: 4, value: 'one' },
      ],
    },
    { path: 'args', value: ['x', 2], file: '--set', overrides: [{ file: 'base.yaml', line: 5, value: ['x'] }] },
    { path: 'text', value: 't', file: 'prod.yaml', line: 1, overrides: [] },
  ]);
});

test('lays the values over the last ones only with reuseValues', async () => {
  const setup = {
    layers: [yamlLayer('m: {a: new, gone: null}')],
    options: { reused: { chart: {}, values: { m: { a: 'old', b: 'old', gone: 1 } } } },
  };
  expect((await prepare(chart, setup)).values).toEqual({ m: { a: 'new', gone: null } });
  expect((await prepare(chart, { ...setup, settings: { reuseValues: true } })).values).toEqual({
    m: { a: 'new', b: 'old' },
  });
});

test('reports secret layers, and quotes nothing from them', async () => {
  const reported: (Json | undefined)[] = [];
  const layers: ValueLayer[] = [
    yamlLayer('image: {tag: 1.10}', 'open.yaml'),
    { ...yamlLayer('image: {tag: 2.20}\ntext: hunter2'), secret: true },
    { type: 'set', flag: 'set', expression: 'text=hunter3', origin: {}, secret: true },
  ];
  const { problems } = await render(chart, { layers, options: { secrets: { add: (value) => reported.push(value) } } });
  expect(reported.slice(0, 2)).toEqual([{ image: { tag: 2.2 }, text: 'hunter2' }, 'hunter3']);
  expect(problems.filter(({ code }) => code === 'yaml-changed-value')).toMatchObject([{ file: 'open.yaml', line: 1 }]);
});

test('a template that changes its values changes nothing for the next render', async () => {
  const counting = chartFolder({
    'values.yaml': 'm: {count: 0}',
    'templates/a.yaml': '{{ $_ := set .Values.m "count" (add1 .Values.m.count) }}count: {{ .Values.m.count }}',
  });
  for (const _ of [1, 2]) expect(await template(counting)).toContain('count: 1');
});
