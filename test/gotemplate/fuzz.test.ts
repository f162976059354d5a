import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConstraint, parseVersion, satisfies } from '../../src/core/formats/semver.js';
import { sprig } from '../../src/gotemplate/index.js';
import { languageCases } from './language-cases.js';
import { outcomeOf, REFUSED } from './oracle.js';
import { constraints } from './random-templates.js';
import { sprigCases } from './sprig-cases.js';

const seed = Number(process.env.KEELSON_TEST_SEED ?? 1);
const numRuns = Number(process.env.KEELSON_TEST_RUNS ?? 2000);
const SLOW = /gen[A-Z]|bcrypt|htpasswd|derive/;

function damaged(texts: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const insertion = fc.oneof(fc.string({ maxLength: 2 }), fc.string({ unit: 'binary', maxLength: 1 }));
  return fc.tuple(texts, fc.nat(), fc.nat(3), insertion).map(([text, place, removed, inserted]) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + inserted + text.slice(at + removed);
  });
}

/** `outcomeOf` throws on anything but a KeelsonError. */
function expectBothOutcomes(templates: fc.Arbitrary<string>): void {
  const outcomes = fc.sample(templates, { seed, numRuns, unbiased: true }).map(outcomeOf);
  expect(new Set(outcomes.map((outcome) => outcome === REFUSED)).size).toBe(2);
}

test('a damaged template renders or gets a KeelsonError', () => {
  const cases = Object.values({ ...languageCases, ...sprigCases }).flat();
  expectBothOutcomes(damaged(fc.constantFrom(...cases.filter((source) => !SLOW.test(source)))));
});

test('so does any function or method with awkward arguments', () => {
  const text = fc.constantFrom(
    '""',
    '"\\xff"',
    '"%"',
    '"2006"',
    '"constructor"',
    '"__proto__"',
    '"\\x00"',
    '"("',
    '"1e999"',
    '.wide',
  );
  const int = fc.constantFrom('0', '-1', '2', '9223372036854775807', '-9223372036854775808', '4294967296');
  const other = fc.constantFrom(
    'nil',
    '.list',
    '.map',
    '1i',
    '1e308',
    '(float64 "nan")',
    'now',
    '(semver "1")',
    '(split "" "ab")',
  );
  const argument = (type: string) => ({ string: text, int })[type] ?? fc.oneof(text, int, other);
  const call = fc
    .constantFrom(...Object.entries(sprig).filter(([name]) => !SLOW.test(name)))
    .chain(([name, { fixed, variadic }]) =>
      fc.tuple(fc.constant(name), ...[...fixed, ...(variadic ? [variadic, variadic] : [])].map(argument)),
    );
  const method = fc.oneof(
    fc.tuple(fc.constant('now.AddDate'), int, int, int),
    fc.tuple(fc.constantFrom('now.Add', 'now.Round', 'now.Sub', 'now.In'), argument('any')),
  );
  expectBothOutcomes(fc.oneof({ arbitrary: call, weight: 20 }, method).map((words) => `{{ ${words.join(' ')} }}`));
});

test('a damaged constraint or version is read or rejected, and never throws', () => {
  const pairs = fc.sample(fc.tuple(damaged(constraints), damaged(fc.constant('v1.2.3-a.1+b'))), {
    seed,
    numRuns: 3000,
  });
  const verdicts = pairs.map(([constraintText, versionText]) => {
    const [constraint, version] = [parseConstraint(constraintText), parseVersion(versionText)];
    return constraint && version && satisfies(version, constraint);
  });
  expect(new Set(verdicts)).toEqual(new Set([true, false, undefined]));
});
