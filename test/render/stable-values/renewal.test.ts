import { expect, test } from 'vitest';
import { object } from '../chart-harness.js';
import { CHECKSUM, chartOf, configMap, install, installedByHelm, over, secret } from './harness.js';

const NAME = 'a-{{ $x }}';
const hook = (kind: string, name = NAME, rest = '') =>
  object(kind, name, `  annotations: {helm.sh/hook: pre-upgrade}\n${rest}`);
const pods = (template: string, kind = 'Deployment', name = 'web') =>
  object(kind, name, `spec: {template: ${template}}\n`);
const ANNOTATED = '{metadata: {annotations: {roll: "{{ $x }}"}}}';
const variable = (name: string) => `{spec: {containers: [{name: c, env: [{name: ${name}, value: "${NAME}"}]}]}}`;

test.each<[string, string[], 'always' | 'with the config' | 'never']>([
  ["a hook's name", [hook('Job')], 'always'],
  ['the name of a hook and of its input', [hook('Job'), hook('Secret'), hook('ServiceAccount')], 'always'],
  ['the name of a hook that pods wait for', [hook('Job'), pods(variable('JOB'))], 'always'],
  ["a pod's annotation", [pods(ANNOTATED)], 'with the config'],
  ["a Job's name", [pods(ANNOTATED, 'Job', NAME)], 'with the config'],
  ['the annotation of a Job that keeps its name', [pods(ANNOTATED, 'Job')], 'never'],
  ["a pod's variable", [pods(variable('ID'))], 'never'],
  ["a hook's PVC", [hook('Job'), hook('PersistentVolumeClaim')], 'never'],
  ["a hook's Secret", [hook('Secret')], 'never'],
  ["a PVC's name", [hook('Job'), object('PersistentVolumeClaim', NAME)], 'never'],
  ['a password that is also an annotation', [pods(ANNOTATED), secret('a: "{{ $x }}"')], 'never'],
  ["a password that is also a hook's name", [hook('Job'), pods(variable('DB_PASSWORD'))], 'never'],
  ["an identifier that is also a hook's name", [hook('Job'), configMap('id: "{{ $x }}"')], 'never'],
])('%s', async (_name, documents, when) => {
  const chart = chartOf({ all: `{{ $x := randAlpha 12 | lower }}\n${documents.join('---\n')}` });
  const state = await install(chart);
  const textOf = ({ manifest, hooks }) => manifest + hooks.map((one) => one.manifest).join('');
  const isRenewed = async (configChanged: boolean) => {
    const { rendered } = await over(chart, state, '', { renew: { configChanged, doneHooks: [] } });
    return textOf(rendered) !== textOf(state.previous);
  };
  expect([await isRenewed(false), await isRenewed(true)]).toEqual([when === 'always', when !== 'never']);
  expect((await over(chart, state)).generated.renewable).toBe(when !== 'never');
});

test('a checksum that was taken over from Helm is no random annotation', async () => {
  const sum = /\{\{ include.*?\}\}/.exec(CHECKSUM)?.[0];
  const chart = chartOf({
    secret: secret('a: {{ randAlphaNum 12 | quote }}'),
    web: pods(`{metadata: {annotations: {sum: ${sum}}}}`),
  });
  const state = await installedByHelm(chart);
  const result = await over(chart, state, '', { renew: { configChanged: true, doneHooks: [] } });
  expect(result.rendered.objects).toEqual(state.live);
});

test("sync renews neither a PVC's name nor a password in a variable", async () => {
  for (const document of [object('PersistentVolumeClaim', NAME), pods(variable('DB_PASSWORD'))]) {
    const chart = chartOf({ all: `{{ $x := randAlpha 12 | lower }}\n${document}` });
    const state = await install(chart);
    expect((await over(chart, state, '', { refresh: true })).rendered.objects).toEqual(state.live);
  }
});
