import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { runtimeOf } from '../../../src/engine/runtime/runtime.js';
import { chart, defineStack, helmfile, type LoadOptions, load, plan, planDestroy, render } from '../../../src/index.js';
import type { FileTree } from '../../support/temp.js';
import { project, yaml } from '../helmfile/tools.js';

afterEach(() => vi.unstubAllEnvs());

const web = { name: 'web', chart: './echo' };
const helmfileWith = (release = {}, top = {}) => ({
  'helmfile.yaml': yaml({ ...top, releases: [{ ...web, ...release }] }),
});

async function stackUnder(variables: Record<string, string>, options: LoadOptions) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  return (await runtimeOf(await load({ cwd: project(helmfileWith()), ...options }))).stack;
}

test.each([
  ['HELM_QPS', '5', 'notice'],
  ['HELM_DIFF_THREE_WAY_MERGE', 'true', 'notice'],
  ['HELM_MAX_HISTORY', '3', 'notice'],
  ['HELMFILE_INTERACTIVE', '1', 'notice'],
  ['HELMFILE_DISABLE_HOOKS', 'yes', 'warning'],
  ['HELMFILE_DISABLE_HOOKS', 'false', undefined],
  ['HELM_DIFF_VERSION', '3.9.0', undefined],
  ['HELM_QPS', '', undefined],
  ['HELMFILE_TEAM', 'shop', undefined],
])('with a helmfile, %s=%s gets the problem: %s', async (name, value, severity) => {
  const { problems } = await stackUnder({ [name]: value }, {});
  const expected = { severity, code: 'ignored-variable', message: expect.stringContaining(name) };
  expect(problems).toEqual(severity ? [expected] : []);
});

test.each<[string, LoadOptions, number]>([
  ['3', { release: web }, 3],
  ['-1', { release: web }, 0],
  ['many', { release: web }, 10],
  ['3', { release: web, settings: { historyMax: 5 } }, 5],
  ['3', { definition: defineStack({ releases: [chart(web)] }) }, 3],
  ['3', { definition: defineStack({ defaults: { historyMax: 7 }, releases: [chart(web)] }) }, 7],
  ['3', {}, 10],
])('HELM_MAX_HISTORY=%s is only a default, case %#', async (HELM_MAX_HISTORY, options, historyMax) => {
  expect((await stackUnder({ HELM_MAX_HISTORY }, options)).releases[0]?.settings.historyMax).toBe(historyMax);
});

describe.each(['plain', 'wrapped'])('the safety switches, %s', (way) => {
  /** The error of a call on a project whose commands would each make the file `ran`. */
  async function refusalOf(files: FileTree, call: (stack) => Promise<unknown> = render, options: LoadOptions = {}) {
    const cwd = project({ ...files, config: kubeconfigText() });
    const file = Object.keys(files).find((name) => name.startsWith('helmfile'));
    const source =
      way === 'plain' ? {} : { definition: defineStack({ releases: [helmfile({ file: `${cwd}/${file}` })] }) };
    const kubeconfig = path.join(cwd, 'config');
    const error = await load({ cwd, kubeconfig, ...source, ...options })
      .then(call)
      .catch((thrown) => thrown);
    expect(existsSync(path.join(cwd, 'ran'))).toBe(false);
    return { code: error.code, text: JSON.stringify([error.message, error.problems]) };
  }
  const hookOn = (event: string) => ({ hooks: [{ events: [event], command: 'touch', args: ['ran'] }] });
  // The run stops before its first request.
  const server = createServer((_request, response) => response.writeHead(404).end());
  beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => void server.close());
  const kubeconfigText = () =>
    yaml({
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test' } }],
      clusters: [{ name: 'test', cluster: { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } }],
    });

  test.each([
    ['of the file', helmfileWith({}, hookOn('prepare')), render, {}],
    ['for another event', helmfileWith(hookOn('postsync')), render, {}],
    ['of a release that is to go', helmfileWith({ installed: false, ...hookOn('preuninstall') }), plan, {}],
    ['under --skip-charts', helmfileWith(hookOn('preuninstall')), planDestroy, { helmfile: { skipCharts: true } }],
  ])('a hook %s stops the run', async (_name, files, call, options) => {
    vi.stubEnv('HELMFILE_DISABLE_HOOKS', 'true');
    expect((await refusalOf(files, call, options)).code).toBe('command-forbidden');
  });

  const EXEC = '{{ exec "touch" (list "ran") }}';
  const inValues = (text: string) => ({
    ...helmfileWith({ values: ['a.yaml.gotmpl'] }),
    'a.yaml.gotmpl': `a: ${text}`,
  });
  test.each([
    ['the state file', { 'helmfile.yaml.gotmpl': `# ${EXEC}\n${yaml({ releases: [web] })}` }],
    ['a values file', inValues('{{ envExec dict "touch" (list "ran") }}')],
    ['tpl', inValues(`{{ tpl \`${EXEC}\` . }}`)],
    ["a hook's argument", helmfileWith({ hooks: [{ events: ['prepare'], command: 'echo', args: [EXEC] }] })],
    ['readFile', inValues('{{ readFile "helmfile.yaml" | quote }}')],
    ['a reference', inValues('ref+exec://touch/ran')],
  ])('%s runs and reads nothing', async (_name, files) => {
    vi.stubEnv('HELMFILE_DISABLE_INSECURE_TEMPLATE_FUNCTIONS', '1');
    expect((await refusalOf(files)).text).toContain('HELMFILE_DISABLE_INSECURE_TEMPLATE_FUNCTIONS forbids');
  });
});
