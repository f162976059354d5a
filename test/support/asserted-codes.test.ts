import { expect, test } from 'vitest';
import { codesIn, readAssertedCodes, recordAssertedCodes } from './asserted-codes.js';

// No real code appears in this file, since it would count as provoked.

test.each([
  ['a code', 'some-code', ['some-code']],
  ['a member of an object in a list', [{ code: 'some-code', line: 3 }], ['some-code']],
  ['a set', new Set(['some-code']), ['some-code']],
  ['a line that the command prints', 'it failed [some-code]\n', ['some-code']],
  ['a pattern for such a line', /it failed \[some-code\]/, ['some-code']],
  ['a pattern for a code and its message', expect.stringMatching(/^some-code: it failed/), ['some-code']],
  ['a pattern for a code', /^some-code/, ['some-code']],
  ['a part of a list', expect.arrayContaining([expect.objectContaining({ code: 'some-code' })]), ['some-code']],
  ['a word in a sentence', 'it is some-code here', []],
  ['a plain word', ['failed'], []],
  ['a plain word that is given as a code', { code: 'failed' }, ['failed']],
  ['an outcome', 'rolled-back', []],
  ['what must be absent', expect.not.arrayContaining(['some-code']), []],
])('finds the codes in %s', (_name, expected, codes) => expect(codesIn(expected)).toEqual(codes));

test('only an assertion that expects a code, and passes, records it', async () => {
  recordAssertedCodes('example.ts', [
    'is-passed',
    'is-rejected',
    'is-negated',
    'is-failed',
    'is-unasked',
    'is-snapshot',
  ]);
  expect(['is-passed', 'is-unasked']).toContain('is-passed');
  await expect(Promise.reject({ code: 'is-rejected' })).rejects.toMatchObject({ code: 'is-rejected' });
  expect([]).not.toContain('is-negated');
  await expect(Promise.reject({})).rejects.not.toMatchObject({ code: 'is-negated' });
  expect(() => expect([]).toContain('is-failed')).toThrow();
  expect('is-snapshot').toMatchInlineSnapshot('"is-snapshot"');
  expect(readAssertedCodes().get('example.ts')).toEqual(['is-passed', 'is-rejected']);
});
