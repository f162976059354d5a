import { expect, test } from 'vitest';
import { builtins } from '../../src/gotemplate/builtins.js';
import { CallError, decodeJson, fromText, sprig } from '../../src/gotemplate/index.js';
import { languageCases, languageRefusals } from './language-cases.js';
import { askHelm, compareWithHelm } from './oracle.js';
import { sprigCases, sprigRefusals } from './sprig-cases.js';

const tables = Object.entries({ ...languageCases, ...sprigCases });

test.each(tables)('%s render as in Helm', (_topic, cases) => {
  const { differences, refused } = compareWithHelm(cases);
  expect(differences).toEqual([]);
  expect(refused).toEqual([]);
});

test.each([
  ['the language', languageRefusals],
  ['Sprig', sprigRefusals],
])('what Helm refuses of %s is refused', (_topic, cases) => {
  const { differences, rendered } = compareWithHelm(cases);
  expect(differences).toEqual([]);
  expect(rendered).toEqual([]);
});

test('every function is known to Helm and appears in a table', () => {
  const names = Object.keys({ ...builtins, ...sprig });
  const mentions = `{{ if false }}${names.map((name) => `{{ ${name} }}`).join('')}{{ end }}parsed`;
  expect(askHelm([mentions]).get(mentions)).toBe('parsed');
  const everyCase = [...tables.flatMap(([, cases]) => cases), ...languageRefusals, ...sprigRefusals];
  const used = new Set(everyCase.join(' ').match(/\w+/g));
  expect(names.filter((name) => !used.has(name))).toEqual([]);
});

test('broken JSON gets the message that Helm would put into a manifest', () => {
  const texts = [
    '',
    '{',
    'a',
    'é',
    "'",
    '{a',
    '{"a"1',
    '{"a":1 1',
    '{"a":1,}',
    '{"a":[1 2',
    '{"a":[1,]',
    '{} x',
    '{"a":tru',
  ];
  texts.push(
    '{"a":nil',
    '{"a":-',
    '{"a":-x',
    '{"a":1.x',
    '{"a":1e',
    '{"a":01',
    '{"\n',
    '{"\\x',
    '{"\\u12g',
    '{"a',
    '{"a":1e999}',
  );
  const sources = texts.map((text) => `{{ (fromJson ${JSON.stringify(text)}).Error }}`);
  const messages = texts.map((text) => {
    try {
      return decodeJson(fromText(text));
    } catch (error) {
      return error instanceof CallError ? fromText(error.message) : error;
    }
  });
  expect(messages).toEqual([...askHelm(sources).values()]);
});
