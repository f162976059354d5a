import { expect, test } from 'vitest';
import { withAddedLayers, withFlagLayers } from '../../src/stack/layer-order.js';

const file = (text: string) => ({ type: 'yaml', text, origin: {} });
const set = (expression: string, flag = 'set') => ({ type: 'set', flag, expression, origin: {} });
const textsOf = (layers) => layers.map(({ text, expression }) => text ?? expression ?? 'data');

test("a release's sets are ordered among the flags by their kind", () => {
  const own = [file('a: own'), set('a=own'), set('a=own-string', 'set-string')];
  const flags = [file('a: flag'), set('a="json"', 'set-json'), set('a=flag')];
  expect(textsOf(withFlagLayers(own, flags))).toEqual([
    'a: own',
    'a: flag',
    'a="json"',
    'a=own',
    'a=flag',
    'a=own-string',
  ]);
});

test.each([
  ['another key', ['a=1'], file('b: 2'), 0],
  ['another key of the same map', ['a.x=1'], file('a: {y: 2}'), 0],
  ['the same key', ['a=1'], file('a: 2'), 1],
  ['a key with a dot', ['a\\.b=1'], file('a.b: 2'), 1],
  ['a key above', ['a.x=1'], file('a: null'), 1],
  ['a key below', ['a=null'], file('a: {x: 2}'), 1],
  ['the list that holds the item', ['a[0].x=1'], file('a: []'), 1],
  ['an edit of the list', ['a={1}'], { type: 'data', values: {}, listEdits: [{ path: ['a'] }] }, 1],
  ['a key that a later set also touches', ['a.x=1', 'a=null', 'b=1'], file('a: {y: 2}'), 2],
  ['text that is not YAML', ['a=1'], file('b: ['), 1],
])('an added layer comes after the sets that it touches: %s', (_name, expressions, added, position) => {
  const sets = expressions.map((expression) => set(expression));
  expect(withAddedLayers(sets, [added])).toEqual(sets.toSpliced(position, 0, added));
});
