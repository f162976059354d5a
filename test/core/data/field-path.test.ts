import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ANY_STEP, formatPath, parsePath } from '../../../src/core/data/field-path.js';
import { KeelsonError } from '../../../src/core/errors.js';
import { sameQuantity } from '../../../src/objects/quantity.js';

test.each([
  ['spec.replicas', ['spec', 'replicas']],
  ['.data.1st', ['data', '1st']],
  ['metadata.labels["a.b/c"]', ['metadata', 'labels', 'a.b/c']],
  ['spec.*.args[*]["*"][2]', ['spec', ANY_STEP, 'args', ANY_STEP, '*', 2]],
  [
    'ports[port=53,name="a,b"]',
    [
      'ports',
      {
        keys: [
          ['port', '53'],
          ['name', 'a,b'],
        ],
      },
    ],
  ],
])('reads %s', (text, steps) => expect(parsePath(text)).toEqual(steps));

test.each(['', 'a.', 'a..b', 'a[', 'a[]', 'a[b]', 'a["b]', 'a[0]b', 'a b', 'data.prefix*', 'a'.repeat(5000)])(
  'refuses %#',
  (text) => {
    expect(() => parsePath(text)).toThrow(expect.objectContaining({ code: 'invalid-path' }));
  },
);

const awkward = fc.oneof(fc.string({ unit: fc.constantFrom(...'ab1*.[]"=,\\ \n') }), fc.string({ unit: 'binary' }));

test('reads back every path that a plan prints', () => {
  const pairs = fc.array(fc.tuple(fc.constantFrom('name', 'port'), awkward), { minLength: 1 });
  const steps = fc.array(
    fc.oneof(
      awkward,
      fc.nat(1e6),
      pairs.map((keys) => ({ keys })),
    ),
    { minLength: 1, maxLength: 5 },
  );
  fc.assert(
    fc.property(steps, (path) => void expect(parsePath(formatPath(path))).toEqual(path)),
    { seed: 1, numRuns: 1000 },
  );
});

test('any text is a path or a clear error', () => {
  const outcome = (text: string) => {
    try {
      return parsePath(text).length > 0;
    } catch (error) {
      return error instanceof KeelsonError;
    }
  };
  fc.assert(fc.property(awkward, outcome), { seed: 1, numRuns: 3000 });
});

test.each([
  ['1000m', 1, true],
  [0.5, '500m', true],
  ['1024Mi', '1Gi', true],
  ['1e3', '1k', true],
  ['1G', '1Gi', false],
  ['9007199254740993', '9007199254740992', false],
  ['1GB', '1GB', false],
  ['', '0', false],
])('the quantities %j and %j are equal: %s', (a, b, equal) => expect(sameQuantity(a, b)).toBe(equal));
