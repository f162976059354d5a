import { describe, expect, test } from 'vitest';
import { diffObjects } from '../../../src/plan/merge/diff.js';
import { charts, readLive } from '../../fixtures/live-objects.js';
import { deployment, env } from '../../fixtures/objects.js';
import { lineOf } from './inputs.js';

const { config, service, widget } = charts;
const WEB = 'pod.containers[name=web]';
const container = (fields) => deployment({ container: fields });
const pod = (fields) => deployment({ pod: fields });
const dns = (targetPort) => service({ ports: [{ port: 53 }, { port: 53, protocol: 'UDP', targetPort }] });

// biome-ignore format: a table
describe.each(Object.entries({
  maps: [
    ['equal objects have no differences', config(), config({ b: '2', a: '1' }), []],
    ['changed, removed and added keys come in the order of their names', config({ c: '1', b: '1' }), config({ c: '2', a: '1' }), ['+ data.a: 1', '- data.b', 'data.c: 1 → 2']],
    ['a key with dots is quoted', config({ 'a.b': '1' }), config({ 'a.b': '2' }), ['data["a.b"]: 1 → 2']],
    ['a key may be named like a member of every object', config({}), config({ constructor: '1' }), ['+ data.constructor: 1']],
    ['the first label is one added label', config(), config(undefined, { labels: { a: '1' } }), ['+ metadata.labels.a: 1']],
    ['a new structure is shown whole', pod({}), pod({ securityContext: { fsGroup: 1 } }), ["+ pod.securityContext: {'fsGroup':1}"]],
    ['a new empty structure is a difference', widget(), widget({ options: {} }), ['+ spec.options: {}']],
  ],
  values: [
    ['a null differs from an absent field', widget({ owner: undefined }), widget(), ['+ spec.owner: null']],
    ['a null differs from an empty list', widget({ tags: null }), widget({ tags: [] }), ['spec.tags: null → []']],
    ['a number differs from its text', widget({ size: 1 }), widget({ size: '1' }), ['spec.size: 1 → 1']],
    ['a value of another type is shown whole', widget({ size: 1 }), widget({ size: { min: 1 } }), ["spec.size: 1 → {'min':1}"]],
  ],
  lists: [
    ['a list of scalars is shown whole', container({ args: ['a'] }), container({ args: ['a', 'b'] }), [`${WEB}.args: ['a'] → ['a','b']`]],
    ['an inserted item does not shift the others', container({ env: env('B') }), container({ env: env('A', 'B') }), [`+ ${WEB}.env[name=A]: {'name':'A','value':'a'}`]],
    ['a dropped list is shown item by item', container({ env: env('A', 'B') }), container({}), [`- ${WEB}.env[name=A]`, `- ${WEB}.env[name=B]`]],
    ['a reordered list is shown whole', widget({ parts: [{ name: 'a' }, { name: 'b' }] }), widget({ parts: [{ name: 'b' }, { name: 'a' }] }),
      ["spec.parts: [{'name':'a'},{'name':'b'}] → [{'name':'b'},{'name':'a'}]"]],
    ['items that repeat a key are matched in order', container({ env: env('A', 'A') }), container({ env: [...env('A'), { name: 'A', value: 'x' }] }), [`${WEB}.env[name=A].value: a → x`]],
    ['ports are matched by number and protocol', dns(1), dns(2), ['spec.ports[port=53,protocol=UDP].targetPort: 1 → 2']],
    ['items without keys are matched by index', pod({ tolerations: [{ key: 'a' }] }), pod({ tolerations: [{ key: 'b' }] }), ['pod.tolerations[0].key: a → b']],
    ['a list without keys is shown whole if its length changes', pod({ tolerations: [{ key: 'a' }] }), pod({ tolerations: [] }), ["pod.tolerations: [{'key':'a'}] → []"]],
  ],
  bookkeeping: [
    ["the server's metadata is left out", config(), config(undefined, { uid: 'a', resourceVersion: '2', generation: 2 }), []],
    ["Helm's ownership metadata is left out", config(), config(undefined, { annotations: { 'meta.helm.sh/release-name': 'web' } }), []],
    ['the status is left out', widget(), { ...widget(), status: { phase: 'Ready' } }, []],
    ['the old alias of serviceAccountName is left out', pod({}), pod({ serviceAccount: 'a', serviceAccountName: 'a' }), ['+ pod.serviceAccountName: a']],
  ],
}))('%s', (_group, cases) => {
  test.each(cases)('%s', (_title, before, after, lines) => {
    expect(diffObjects(before, after).map(lineOf)).toEqual(lines);
  });
});

test('the status is compared on request', () => {
  const [before, after] = ['Pending', 'Ready'].map((phase) => ({ ...widget(), status: { phase } }));
  expect(diffObjects(before, after, { withStatus: true }).map(lineOf)).toEqual(['status.phase: Pending → Ready']);
});

test("the keys of a custom resource's list come from its managedFields", () => {
  const live = readLive('widget-operated');
  const after = { ...live, spec: { ...live.spec, parts: [{ id: 'b', count: 2 }] } };
  expect(diffObjects(live, after).map(lineOf)).toEqual(['- spec.parts[id=a]', 'spec.parts[id=b].count: 1 → 2']);
});
