import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toYaml, toYamlPretty } from '../../src/yaml/index.js';
import { DIALECTS } from '../../src/yaml/parse.js';
import { readQuickly } from '../../src/yaml/quick-reader.js';
import { readInFull } from '../../src/yaml/reader.js';

const RUNS = Number(process.env.YAML_CASES ?? 4000);
const seed = Number(process.env.YAML_SEED ?? 1);

/** Whether the quick reader took the text on. Where it does, it must give what the full one gives, key order too. */
function agrees(text: string): boolean {
  return Object.values(DIALECTS)
    .map((dialect) => {
      const quick = readQuickly(text, dialect);
      if (quick === undefined) return false;
      expect(JSON.stringify([quick])).toBe(JSON.stringify(readInFull(text, dialect)));
      expect(JSON.stringify([quick])).toBe(JSON.stringify(readInFull(text, { ...dialect, firstOnly: true })));
      return true;
    })
    .includes(true);
}

const USUAL = [
  '# a comment\n---\na: 1 # another\nb:\n  c: yes\n\n  d:\n  - x\n  - e: 1.10\n    f: ~\n  -\n    - - z\ng:\n',
  'a: one\n  two\n\n  three\nb: \'it\'\'s\n  here\'\nc: "x\\n\\"y\\"\n  z"\nd:\n  http://e/#f\n',
  'a: |\n  one\n   \ttwo\n\n  # three\n\n# four\nb: |+\n x\n\nc: >-\n  one\n  two\n\n  three\nd:\n- |-\n  e\n',
  'a: {}\nb: []\nc: [x, "y", \'z\', -1, {d: e, "f":[1]}, ]\n"g h": -i\n  - j\nk: 2001-01-01',
  '  - a: ü 😀\n    b/c.d: 0x1f\n  -   e: "" \n      f: \'\'\n',
];

test.each(USUAL)('takes on %j', (text) => expect(agrees(text)).toBe(true));

const PIECES = [
  ...['\n', '\n', '\n ', '\n  ', '\n    ', ' ', '  ', '\t', '\r', '- ', '-', ': ', ':', '? ', ',', '#', ' #', '\\'],
  ...['"', "'", '[', ']', '{', '}', '|', '>', '+', '2', '&a ', '*a', '!', '%', '---', '...', '<<', 'a', 'on', '.inf'],
  ...['null', '__proto__', '\xa0', '\x85', '\u2028', '\ufeff', '\0', '\ud800', ''],
];

test('never disagrees with the full reader on usual text that is damaged', () => {
  const edit = fc.record({ at: fc.nat(), cut: fc.constantFrom(0, 0, 1, 2, 5), piece: fc.constantFrom(...PIECES) });
  const edits = fc.array(edit, { minLength: 1, maxLength: 3 });
  let taken = 0;
  fc.assert(
    fc.property(fc.constantFrom(...USUAL), edits, (usual, changes) => {
      let text = usual;
      for (const { at, cut, piece } of changes) {
        const place = at % (text.length + 1);
        text = text.slice(0, place) + piece + text.slice(place + cut);
      }
      if (agrees(text)) taken++;
    }),
    { seed, numRuns: RUNS },
  );
  expect(taken).toBeGreaterThan(RUNS / 10);
});

test("never disagrees with the full reader on what Helm's writers print", () => {
  const word = fc.oneof(fc.constantFrom(...PIECES.slice(0, -7)), fc.constantFrom('word ', 'some longer words '));
  const text = fc.array(word, { maxLength: 14 }).map((words) => words.join(''));
  const leaf = fc.oneof(text, fc.integer(), fc.constantFrom(null, true, 1.5, [], {}));
  const key = fc.constantFrom('a', 'b', 'c.d/e', 'f g');
  const value = fc.dictionary(
    key,
    fc.oneof(leaf, fc.array(fc.oneof(leaf, fc.dictionary(key, leaf)), { maxLength: 2 })),
  );
  let taken = 0;
  fc.assert(
    fc.property(value, fc.constantFrom(toYaml, toYamlPretty), (json, write) => {
      if (agrees(write(json))) taken++;
    }),
    { seed, numRuns: RUNS / 4 },
  );
  expect(taken).toBeGreaterThan(RUNS / 40);
});
