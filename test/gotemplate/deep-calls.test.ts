import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RECURSIVE_CALLS } from '../../src/gotemplate/execution.js';
import { decodeJson, fromText, TemplateError, TemplateSet } from '../../src/gotemplate/index.js';
import { languageCases, languageRefusals } from './language-cases.js';
import { compareWithHelm, DATA, helmFunctions } from './oracle.js';
import { blocks } from './random-templates.js';

const countdown = (name: string, call: string) =>
  `{{ define "${name}" }}{{ if gt (int .) 1 }}{{ with sub . 1 }}{{ ${call} }}{{ end }}{{ end }}.{{ end }}`;

test('calls nest as deep as in Helm', () => {
  const tooDeep = `${countdown('b', 'include "b" .')}{{ include "b" 1002 }}`;
  const { differences, refused } = compareWithHelm([
    `${countdown('a', 'include "a" . | trim | print')}{{ include "a" 1001 }}{{ include "a" 1001 }}`,
    tooDeep,
    `${countdown('c', 'include "d" .')}${countdown('d', 'or "" (include "c" .)')}{{ include "c" 2002 }}`,
    `${countdown('e', 'template "e" .')}{{ template "e" 20000 }}`,
    `${countdown('f', 'tpl "{{ include `f` .n }}" (dict "n" .)')}{{ include "f" 1001 }}`,
  ]);
  expect(differences).toEqual([]);
  expect(refused).toEqual([tooDeep]);
});

/** What a template prints, or why and where it fails, when it is reached through this many calls. */
function outcomeAt(depth: number, source: string) {
  const set = new TemplateSet({ functions: helmFunctions, missingKey: 'zero' });
  try {
    set.add('0', fromText(source));
    for (let level = 1; level <= depth; level++) set.add(String(level), `{{ include "${level - 1}" . }}`);
    return set.execute(String(depth), decodeJson(fromText(DATA)));
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return { reason: error.reason, file: error.file, line: error.line, column: error.column };
  }
}

test('a template does the same at any depth', () => {
  const sources = [
    ...Object.values(languageCases).flat(),
    ...languageRefusals,
    ...fc.sample(blocks, { seed: 1, numRuns: 300 }),
    '{{ (.nope).a.b (fail "not evaluated") }}{{ and 0 (fail "nor this") }}',
    '{{ define "set" }}{{ $_ := set . "n" 6 }}{{ end }}{{ list .n (include "set" .) .n }}',
  ];
  const outcomes = (depth: number) => sources.map((source) => [source, outcomeAt(depth, source)]);
  expect(outcomes(RECURSIVE_CALLS + 1)).toEqual(outcomes(0));
});
