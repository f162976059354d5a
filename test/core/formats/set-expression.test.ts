import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeelsonError } from '../../../src/core/errors.js';
import { applySetExpression, type SetSyntax } from '../../../src/core/formats/set-expression.js';
import { chartFolder, helmTemplate, template, tryHelmTemplate, yamlLayer } from '../../render/chart-harness.js';
import { tempFile } from '../../support/temp.js';

const FLAGS: SetSyntax[] = ['set-json', 'set', 'set-string', 'set-file', 'set-literal'];
const chart = chartFolder({
  // Go's syntax shows the types too.
  'templates/a.yaml': `{{ range $key, $value := .Values }}{{ $key }}: {{ include "typed" $value | quote }}\n{{ end }}`,
  'templates/_t.tpl': `{{ define "typed" }}{{ if kindIs "map" . }}{{ range $k, $v := . }}{{ $k }}=({{ include "typed" $v }}){{ end }}
{{- else if kindIs "slice" . }}{{ range . }}[{{ include "typed" . }}]{{ end }}{{ else }}{{ typeOf . }} {{ toString . }}{{ end }}{{ end }}`,
});
const BASE = 'list: [a, {k: v}]\nscalar: 1\nnothing: null';

async function compare(sets: [SetSyntax, string][]) {
  const ordered = FLAGS.flatMap((flag) => sets.filter(([one]) => one === flag));
  const layers = ordered.map(([flag, expression]) => ({ type: 'set' as const, flag, expression, origin: {} }));
  const flags = sets.map(([flag, expression]) => `--${flag}=${expression}`);
  expect(await template(chart, { layers: [yamlLayer(BASE), ...layers] })).toBe(
    await helmTemplate(chart, ['--values=-', ...flags], BASE),
  );
}

test('every flag of the family sets what Helm sets', async () => {
  await compare([
    ['set', 'n1=1000000,n2=1.5,n3=010,n4=0,n5=-07,n6=+3,n7=9223372036854775807,n8=9223372036854775808'],
    ['set', 'b1=TRUE,b2=False,b3=yes,z=Null,e1=,e2='],
    ['set', 'l1={a,1,null},l2={},l3={x\\,y}'],
    ['set', 'list[4]=9,list[1].j=2,list[0].was=scalar,grid[1][2]=x,deep.a\\.b.c=d\\,e=f'],
    ['set', '__proto__.polluted=1,constructor=é,'],
    ['set-string', 's=1,s2={true,2},n1=beaten'],
    ['set-json', 'j={"a":[1,{"b":"x,}"}]}, j2=1000000,j3=,j4[1]="a"'],
    ['set-json', ' {"j": {"more": 1}}'],
    ['set-file', `f=${tempFile('f.txt', 'two\nlines\n')}`],
    ['set-literal', 'lit.a[1]={a,b}\\,c=d'],
  ]);
  expect(Object.hasOwn(Object.prototype, 'polluted')).toBe(false);
});

const REFUSED: [SetSyntax, string][] = [
  ['set', 'a'],
  ['set', 'a=1,hunter2'],
  ['set', 'a={hunter2'],
  ['set', 'a[x]=hunter2'],
  ['set', 'a[-1]=hunter2'],
  ['set', 'a[65537]=hunter2'],
  ['set', 'a[0]b=hunter2'],
  ['set', 'scalar.a=hunter2'],
  ['set', 'nothing[0]=hunter2'],
  ['set', `${'a.'.repeat(31)}b=hunter2`],
  ['set-json', 'a={hunter2}'],
  ['set-json', '{hunter2'],
];

test.concurrent.each(REFUSED)('--%s %s is refused, without showing the value', async (flag, expression) => {
  expect((await tryHelmTemplate(chart, ['--values=-', `--${flag}=${expression}`], BASE)).exitCode).toBe(1);
  const attempt = () => applySetExpression({ scalar: 1, nothing: null }, flag, expression);
  expect(attempt).toThrow(KeelsonError);
  expect(attempt).not.toThrow('hunter2');
});

test('an empty key, which Helm drops in silence, is refused', () => {
  expect(() => applySetExpression({}, 'set', '=1')).toThrow('empty');
});

test('indexes may skip only so many items, over all flags', () => {
  const target = {};
  applySetExpression(target, 'set', 'a[65536]=x');
  applySetExpression(target, 'set', 'a[65535]=x');
  expect(() => applySetExpression(target, 'set', 'b[65536]=x')).toThrow('b[65536]: the indexes skip more than');
  expect(() => applySetExpression({}, 'set', 'a[65536][65536]=x')).toThrow(KeelsonError);
});

const pieces = fc.constantFrom(...'a b a= b= = . , [0] [1] [ ] { } \\ 1 0 - null true " : é'.split(' '), ' ');
const expressions = fc.tuple(
  fc.constantFrom<SetSyntax>('set', 'set-string', 'set-json', 'set-literal'),
  fc.array(pieces, { minLength: 1, maxLength: 9 }).map((parts) => parts.join('')),
);

test('random expressions are refused cleanly, or mean what they mean to Helm', async () => {
  const accepted = fc
    .sample(expressions, { seed: 3, numRuns: 6000 })
    .flatMap(([flag, tail], index): [SetSyntax, string][] => {
      const [target, expression] = [{}, `k${index}${tail}`];
      try {
        applySetExpression(target, flag, expression);
      } catch (error) {
        expect(error).toBeInstanceOf(KeelsonError);
        return [];
      }
      // All share one run of Helm, so each must stay under its own key, which the template writes unquoted.
      return /^k\w+$/.test(Object.keys(target).join(' ')) ? [[flag, expression]] : [];
    });
  expect(accepted.length).toBeGreaterThan(400);
  await compare(accepted);
});
