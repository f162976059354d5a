import { expect, test } from 'vitest';
import type { JsonObject } from '../../src/core/data/json.js';
import { KeelsonError } from '../../src/core/errors.js';
import type { ClusterView } from '../../src/render/types.js';
import { chartFolder, template } from './chart-harness.js';

/** Notes the names that are asked for together. */
function clusterOf(objects: Record<string, JsonObject>) {
  const rounds: string[][] = [];
  let open: string[] | undefined;
  const cluster: ClusterView = {
    context: 'test',
    kubeVersion: { gitVersion: 'v1.34.0', major: '1', minor: '34' },
    apiVersions: [],
    async lookup({ name }) {
      if (!open) rounds.push([]);
      open = rounds.at(-1);
      open?.push(name);
      await Promise.resolve();
      open = undefined;
      if (name === 'forbidden') throw new KeelsonError('forbidden', 'may not get it');
      return objects[name] ?? {};
    },
  };
  return { rounds, target: { cluster } };
}

const get = (name: string) => `(lookup "v1" "Secret" "ns" ${name})`;

test('gathers the misses of all files in one round, even past a failure', async () => {
  const { rounds, target } = clusterOf({
    a: { next: 'c' },
    b: { data: { key: 'aHVudGVyMg==' } },
    c: { size: 1000000 },
  });
  const chart = chartFolder({
    'templates/z.yaml': `z: {{ ${get('"b"')}.data.key | b64dec }}`,
    'templates/a.yaml': `{{ with ${get('"a"')}.next }}a: {{ ${get('.')}.size }}{{ end }}`,
  });
  const reported: unknown[] = [];
  const output = await template(chart, { target, options: { secrets: { add: (value) => reported.push(value) } } });
  expect(output).toMatch(/a: 1000000\n.*z: hunter2/s);
  expect(rounds).toEqual([['b', 'a'], ['c']]);
  expect(reported.flat()).toContain('hunter2');
});

test('a forbidden lookup fails the render, unless only an incomplete render asked for it', async () => {
  const { target } = clusterOf({ a: { found: true } });
  const asking = (name: string) =>
    chartFolder({ 'templates/a.yaml': `{{ if not ${get(name)} }}{{ $_ := ${get('"forbidden"')} }}{{ end }}` });
  await expect(template(asking('"absent"'), { target })).rejects.toMatchObject({ code: 'forbidden', line: 1 });
  expect(await template(asking('"a"'), { target })).toBe('\n');
});
