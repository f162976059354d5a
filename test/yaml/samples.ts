import fc from 'fast-check';
import type { Json } from '../../src/core/data/json.js';

/** Texts whose meaning as an unquoted scalar is easy to get wrong. */
export const SCALARS =
  `yes Yes YES yEs y Y n N no NO on Off true True TRUE tRUE false null Null NULL nULL ~ 0 -0 +0 00 08 09.5
  0644 -0644 0o17 0O17 0x1F 0X1f -0x1F 0b11 -0b11 0B11 0x 0o8 1_000 1__0 1_ _1 0_7 0x_1 1e3 1E3 1e+3 1e-3 1.e3 1e 1e999
  1.0 1.10 1. .5 -.5 +.5 ._5 .5_0 .5_ . .e3 1.2.3 +1 - +  1:30 1:60 190:20:30.15 0x1p-2 1,000 12e03 123456789
  9007199254740993 9223372036854775807 9223372036854775808 18446744073709551616 -9223372036854775809 1e21 0.00001
  0xFFFFFFFFFFFFFFFFF 2001-01-01 2001-1-1 2001-02-30 2001-12-14T21:59:43.10-05:00 2001-12-14t21:59:43Z
  2001-12-14T21:59:43 2001-12-14T25:00:00Z 2001-12-14T21:59:43+00:00 = Infinity NaN inf a -a :a ?a a:b a#b it's é`
    .split(/\s+/)
    .filter((text) => text !== '-')
    .concat('2001-12-14 21:59:43.10', '2001-12-14 21:59:43 -5');

const PIECES = [
  ...SCALARS.slice(0, 40),
  ...' \n\t\r:#-?,[]{}&*!|>\'"%@`\\<=_.0129aBzé\u00a0\u0001\u001b\u2028\ufeff中😀',
  ...['<<', '---', '...', '  ', ': ', ' #', '\n\n', '\n ', ' \n', '.inf', '{{x}}'],
];

const word = fc.constantFrom('a', 'of', 'chart', 'release', 'Kubernetes', "it's", 'x:', 'é中', '');
const prose = fc.array(word, { minLength: 8, maxLength: 50 }).map((words) => words.join(' '));
const piece = fc.constantFrom(...PIECES);
const text = fc.oneof(
  fc.constantFrom(...SCALARS),
  fc.array(piece, { maxLength: 4 }).map((parts) => parts.join('')),
  fc.array(fc.oneof(piece, prose), { maxLength: 4 }).map((parts) => parts.join('')),
);

// Go's key order is not transitive where digits follow letters and letters follow digits, so its output varies there.
const key = fc.oneof(
  { weight: 6, arbitrary: fc.stringMatching(/^[abB_é.-]{0,2}[0129]{0,3}$/) },
  text.map((sample) => sample.replace(/\d/g, '')),
);

const number = fc.oneof(
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }).filter((value) => value !== 0),
  fc.constantFrom(0, 0.1, 1e6, 999999, 1234567.5, 1e-4, 1e-5, 1e-7, 1e19, 1e20, 1e21, -1e19, 2 ** 63),
);

const { value } = fc.letrec<{ value: Json }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, text, text, number, fc.boolean(), fc.constant(null)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(key, tie('value'), { maxKeys: 5, noNullPrototype: true }),
  ),
}));

/** The same random maps on every run. */
export function randomMaps(count: number, seed: number): Json[] {
  return fc.sample(fc.record({ v: value }, { noNullPrototype: true }), { numRuns: count, seed });
}
