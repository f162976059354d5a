import { describe, expect, test, vi } from 'vitest';
import { defaultSettings } from '../../src/core/model/settings.js';
import { addLabels, chart, defineStack, forKind, jsonnet, manifests } from '../../src/definition/authoring.js';
import { failureOf } from '../support/failure.js';
import { configMap, loadDefined, renderRelease, runOptions } from '../support/stack.js';

const release = (name, more = {}) => manifests({ name, objects: [configMap(name)], ...more });
const placed = ({ releases }) => releases.map(({ context, name, needs }) => [context, name, ...needs].join(' '));

test('settings come from the release, then the defaults; ignore rules add up', async () => {
  const definition = defineStack({
    defaults: { wait: true, timeout: 60, ignore: [{ kind: 'A' }] },
    ignore: [{ kind: 'C' }],
    releases: [
      [release('web', { timeout: 5, wait: undefined, ignore: [{ kind: 'B' }], labels: { name: 'x', a: 'b' } })],
      false,
    ],
  });
  const [web, ...others] = (await loadDefined(definition, { namespace: 'shop' })).releases;
  const ignore = [{ kind: 'A' }, { kind: 'B' }, { kind: 'C' }];
  expect(web.settings).toEqual({ ...defaultSettings, wait: true, timeout: 5, ignore });
  expect([web.labels, others]).toEqual([{ name: 'web', namespace: 'shop', chart: '', a: 'b' }, []]);
});

test.each([
  [{ releases: [undefined] }, 'releases[0] must be made by chart()'],
  [{ releases: () => {} }, 'releases must be a list'],
  [{ releases: [], ignore: [{}] }, 'a rule with a kind'],
  [{ releases: [], environments: { a: { context: [] } } }, 'one or more contexts'],
  [{ releases: [jsonnet({ name: 'a', file: 'f', externalVariables: { '-o': 1 } })] }, 'no leading "-"'],
  [{ releases: [manifests({ name: 'a' })] }, 'neither files nor objects'],
  [{ releases: [release('a', { transforms: [{}] })] }, 'a function or a ready-made transform'],
  [{ releases: [chart({ name: 'a', chart: 'c', files: { '../x': 'y' } })] }, 'a path within the chart'],
  [{ releases: [jsonnet({ name: 'a', file: 'f', externalVariables: { n: Number.NaN } })] }, 'holds NaN at n'],
])('bad options are refused: %#', async (options, message) => {
  expect((await failureOf(() => loadDefined(defineStack(options)))).message).toContain(message);
});

describe('environments', () => {
  const two = defineStack({ environments: { staging: {}, prod: {} }, releases: [] });
  test.each([
    [two, {}, 'environment-needed', 'choose one with -e NAME'],
    [two, { environment: 'pre' }, 'unknown-environment', 'choose one of: staging, prod'],
    [defineStack({ releases: [] }), { environment: 'prod' }, 'unknown-environment', expect.any(String)],
    [two, { environment: 'prod', stateValues: { set: ['a=b'] } }, 'bad-flag', expect.any(String)],
    [two, { environment: 'prod', chart: './other' }, 'bad-flag', 'name the chart in the stack file'],
  ])('a choice that cannot be met is refused: %#', async (definition, options, code, hint) => {
    expect(await failureOf(() => loadDefined(definition, options))).toMatchObject({ code, hint });
  });
});

describe('clusters', () => {
  const definition = defineStack({
    environments: { prod: { context: ['eu', 'us'], config: { app: 'web' } } },
    releases: async ({ config }) => [
      release(config.app, { needs: ['hub//dns'] }),
      release('dns', { context: 'hub' }),
      release('tax', { context: 'us' }),
    ],
  });
  test.each([
    [undefined, ['eu web hub//dns', 'hub dns', 'us web hub//dns', 'us tax']],
    ['eu', ['eu web']],
    ['hub', ['hub dns']],
    ['sandbox', ['sandbox web /dns', 'sandbox dns', 'sandbox tax']],
  ])('with --kube-context %s', async (kubeContext, expected) => {
    const stack = await loadDefined(definition, { kubeContext });
    expect(placed(stack)).toEqual(expected);
    expect(stack.contexts).toEqual(kubeContext ? [kubeContext] : ['eu', 'us']);
  });

  test.each([
    ['keeps to its own', () => release('tax'), []],
    ['sends a release here', () => release('tax', { context: 'eu' }), ['tax goes to eu, but is declared only for us']],
    ['does not load', () => release('Bad Name'), ['the releases for us do not load, and may name eu']],
  ])('one cluster alone is known whole, or not, where the other %s', async (_name, forUs, incomplete) => {
    const environments = { prod: { context: ['eu', 'us'] } };
    const releases = vi.fn(({ context }) => [release('web'), context === 'us' && forUs()]);
    const stack = await loadDefined(defineStack({ environments, releases }), { kubeContext: 'eu' });
    expect(placed(stack)).toEqual(['eu web']);
    expect(releases).toHaveBeenCalledTimes(1);
    expect(await stack.whyIncomplete()).toEqual(incomplete);
  });
});

test('objects may have toJSON or toJson, and be lists', async () => {
  const objects = [
    { toJSON: () => configMap('a') },
    { toJson: () => [configMap('b'), configMap('c')] },
    { apiVersion: 'v1', kind: 'List', items: [configMap('d')] },
  ];
  const stack = await loadDefined(defineStack({ releases: [manifests({ name: 'x', objects })] }));
  expect(stack.releases[0].source.objects).toEqual([...'abcd'].map((name) => configMap(name)));
});

test('a transform of all objects may add some, and what it returns is checked', async () => {
  const rendered = async (run) => {
    const releases = [release('a', { transforms: [{ type: 'all', description: 'the policy', run }] })];
    return renderRelease((await loadDefined(defineStack({ releases }))).releases[0]);
  };
  expect((await rendered((objects) => [...objects, configMap('b')])).objects).toEqual([configMap('a'), configMap('b')]);
  expect((await failureOf(() => rendered(async () => {}))).message).toContain('the policy failed: it returned no list');
  expect((await failureOf(() => rendered(async () => [{}]))).message).toContain('has no apiVersion');
});

test('repository credentials reach the source and the secrets', async () => {
  const options = runOptions();
  const repo = { url: 'https://charts.example.com', username: 'ci', password: 'first-password', caFile: 'ca.pem' };
  const repositories = [{ name: 'other', url: 'https://ci:second%2Fpassword@other.example.com' }];
  const stack = await loadDefined(
    defineStack({ repositories, releases: [chart({ name: 'a', chart: 'app', repo })] }),
    options,
  );
  expect(stack.releases[0].source).toMatchObject({
    repo: repo.url,
    repositories: [{ ...repo, caFile: expect.stringMatching(/project.ca\.pem$/) }, ...repositories],
  });
  expect(options.secrets.noted).toEqual(expect.arrayContaining(['first-password', 'second/password']));
});

test("the stack's transforms run last, and warn only if they match in no release", async () => {
  const stack = await loadDefined(
    defineStack({
      transforms: [addLabels({ by: 'stack' }, { name: 'b' }), forKind('Deploymnet', () => null)],
      releases: [
        release('a'),
        release('b', { transforms: [addLabels({ by: 'release' }), forKind('Job', () => null)] }),
      ],
    }),
  );
  const [a, b] = await Promise.all(stack.releases.map((each) => renderRelease(each)));
  expect([a.problems, b.objects[0].metadata.labels]).toEqual([[], { by: 'stack' }]);
  expect(b.problems).toMatchObject([{ severity: 'warning', code: 'unmatched-transform', release: 'default/b' }]);
  expect(stack.problemsAfterRender()).toMatchObject([{ message: expect.stringContaining('kind Deploymnet') }]);
});
