import { expect, test } from 'vitest';
import { typeErrors } from '../support/tsc.js';

test('a deferred value compiles only where its type fits', async () => {
  const program = `import { append, chart, manifests, sopsValue, type ValuesOf, vals } from 'keelson';
declare module 'keelson' {
  interface ChartValues { './web': { password: string; mode: 'a' | 'b'; port: number; tls: boolean; hosts: string[] } }
}
const [text, count, flag] = [vals('ref+echo://a'), sopsValue('a', 'b', 'number'), sopsValue('a', 'b', 'boolean')] as const;
const web = { name: 'web', chart: './web' } as const;
const metadata = { name: 'db' };
chart({ ...web, values: [{ password: text, mode: text, port: count, tls: flag, hosts: append([text]) }] });
manifests({ name: 'db', objects: [{ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { a: text }, immutable: flag }] });
const portOf = (values: ValuesOf<'./web'>): number => values.port ?? 80;
const wrap = <Chart extends string>(name: Chart, values: ValuesOf<Chart>) => chart({ name, chart: name, values: [values] });
// @ts-expect-error
chart({ ...web, values: [{ pasword: text }] });
// @ts-expect-error
chart({ ...web, values: [{ port: sopsValue('a', 'b') }] });
// @ts-expect-error
chart({ ...web, values: [{ hosts: text }] });
// @ts-expect-error
manifests({ name: 'db', objects: [{ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { a: count } }] });
// @ts-expect-error
manifests({ name: 'db', objects: [{ apiVersion: 'v1', kind: 'Secret', metadata, stringData: text }] });
// @ts-expect-error
chart({ ...web, hooks: [{ on: 'presync', command: ['true'] }] });`;
  expect(await typeErrors({ 'program.ts': program })).toEqual([]);
});
