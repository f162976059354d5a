import path from 'node:path';
import { expect, test } from 'vitest';
import { runProgram } from '../../src/core/system/program.js';
import { fetchFlagLayers } from '../../src/stack/flag-values.js';
import { singleReleaseStack } from '../../src/stack/single-release.js';
import { parseObjects } from '../../src/yaml/manifest.js';
import { programs } from '../support/programs.js';
import { ECHO_CHART, renderRelease } from '../support/stack.js';
import { tempFolder } from '../support/temp.js';

const cwd = tempFolder({ ...ECHO_CHART, 'v.yaml': 'a: file\nb: file', 'text.txt': 'text' });

test('the flags of the --set family rank as in Helm, whatever their order', async () => {
  const flags = {
    setLiteral: ['f=literal'],
    setFile: ['e=text.txt,f=text.txt'],
    setString: ['d=1,e=1'],
    set: ['c=2,d=2'],
    setJson: ['b=[1],c=[1]'],
    values: ['v.yaml'],
  };
  const args = Object.entries(flags).flatMap(([key, [value]]) => [
    `--${key.replace(/[A-Z]/, '-$&').toLowerCase()}`,
    value,
  ]);
  const expected = parseObjects(await runProgram(programs.helm4, ['template', 'web', 'chart', ...args], { cwd }));
  const [release] = singleReleaseStack({ name: 'web', chart: 'chart', cwd }).releases;
  const { objects } = await renderRelease({ ...release, loadValues: () => fetchFlagLayers({ ...flags, cwd }) });
  expect(objects).toEqual(expected);
});

test('-f - reads standard input, once', async () => {
  const script = `const { fetchFlagLayers } = await (await import('jiti')).createJiti(process.cwd() + '/').import('./src/stack/flag-values.ts');
    console.log(JSON.stringify(await fetchFlagLayers({ values: ['-'], cwd: '.' })));`;
  const printed = await runProgram(process.execPath, ['--input-type=module', '-e', script], { input: 'a: 1' });
  expect(JSON.parse(printed)).toEqual([{ type: 'yaml', text: 'a: 1', origin: { file: 'standard input' } }]);
  await expect(fetchFlagLayers({ values: ['-', '-'], cwd })).rejects.toThrow('more than once');
});

test.each([
  [{ chart: 'chart' }, path.join(cwd, 'chart')],
  [{ chart: 'chart', repo: 'https://charts.example.com' }, 'chart'],
  [{ chart: 'stable/web' }, 'stable/web'],
  [{ chart: './missing' }, path.join(cwd, 'missing')],
  [{ chart: 'oci://registry.example.com/web' }, 'oci://registry.example.com/web'],
])('%o names the chart %s', (options, chart) => {
  expect(singleReleaseStack({ name: 'web', cwd, ...options }).releases[0].source.chart).toBe(chart);
});

test.each([{ name: 'Web' }, { name: '../x' }, { name: 'x'.repeat(54) }, { namespace: 'a/b' }])(
  '%o is refused',
  (bad) => {
    expect(() => singleReleaseStack({ name: 'web', chart: 'chart', cwd, ...bad })).toThrow('cannot be the name');
  },
);
