// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are pieces of HCL
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeelsonError } from '../../src/core/errors.js';
import { FUNCTIONS } from '../../src/hcl/functions/index.js';
import { readHclValues } from '../../src/helmfile/read/hcl-values.js';
import { EXPRESSIONS } from './expressions.js';

const RUNS = { seed: 1, numRuns: 3000 };

const SYMBOLS =
  '{ } [ ] ( ) " \\ ${ %{ ~} ${~ $${ <<A\n <<-A\n \nA\n \n \r\n , . ... * ? : = => - ! / /* # 0 1e9 \0 \ud800 é';
const WORDS = 'for in if else endif endfor null hv local values locals try';
const token = fc.constantFrom(' ', ...SYMBOLS.split(' '), ...WORDS.split(' ').map((word) => ` ${word} `));

const ODD_VALUES = String.raw`null true 0 -1 2 0.5 1e18 1e900 1/0 "" "a" "%9d" "(" "1h" "::/0" "10.0.0.0/8" "\u0301😀"
  "2024-01-01T00:00:00Z" [] [null] [1,"a"] [[1],[]] [{},null] {} {a=null} {a=[1]} range(3) setunion([1]) sort([])`;

/** Reading gives values, or an error at a place in the file. Anything else that is thrown fails the test. */
function check(text: string): void {
  try {
    readHclValues([{ file: 'a.hcl', text }], { add() {} });
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    expect(error.file).toBe('a.hcl');
    expect(error.column).toBeLessThanOrEqual(text.split('\n')[error.line - 1].length + 1);
    expect(error.hint).toBeTruthy();
  }
}

const asFile = (expression: string) => `values {\n  a = ${expression}\n}\n`;

test('any run of symbols and words', () => {
  const run = fc.array(token, { maxLength: 12 }).map((tokens) => tokens.join(''));
  fc.assert(fc.property(fc.oneof(run, run.map(asFile)), check), RUNS);
});

test('a valid file with a few edits', () => {
  const edit = fc.tuple(fc.nat(), fc.nat(3), fc.option(token, { nil: '' }));
  const edited = fc
    .tuple(fc.constantFrom(...EXPRESSIONS), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([{ text }, edits]) =>
      edits.reduce((file, [at, cut, added]) => {
        const start = at % file.length;
        return file.slice(0, start) + added + file.slice(start + cut);
      }, asFile(text)),
    );
  fc.assert(fc.property(edited, check), RUNS);
});

test('any function or operator with any arguments', () => {
  const value = fc.constantFrom(...ODD_VALUES.split(/\s+/));
  const call = fc
    .tuple(fc.constantFrom(...FUNCTIONS.keys()), fc.array(value, { minLength: 1, maxLength: 3 }))
    .map(([name, args]) => `${name}(${args})`);
  const operation = fc
    .tuple(value, fc.constantFrom('+', '*', '/', '%', '<=', '==', '&&', '? [] :', '!= null ? {} :'), value)
    .map((parts) => parts.join(' '));
  fc.assert(fc.property(fc.oneof(call, call, operation).map(asFile), check), RUNS);
});
