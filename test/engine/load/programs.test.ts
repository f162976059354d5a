import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { mapValues } from '../../../src/core/data/json.js';
import { load, render, values } from '../../../src/index.js';
import { failureOf } from '../../support/failure.js';
import { programs } from '../../support/programs.js';
import { ECHO_CHART } from '../../support/stack.js';
import { tempFolder, writeFiles } from '../../support/temp.js';

const release = (rest: string) => `releases:\n- name: web\n  chart: ./chart\n  ${rest}\n`;
const withValues = (template: string) => ({ 'helmfile.yaml': release('values: [a.gotmpl]'), 'a.gotmpl': template });
const valuesIn = async (cwd: string) => (await values(await load({ cwd }), { release: 'web' })).values;

/** It succeeds only if a timer of this process answers it while it runs. */
const ASK = `touch "$1/question"
for _ in $(seq 300); do rm "$1/answer" 2>/dev/null && echo -n true && exit; sleep 0.1; done
echo "no timer fired" >&2; exit 1`;
const EXEC = '{{ exec "sh" (list "ROOT/ask.sh" "ROOT") }}';

// Leases are renewed by timers, and one that is not renewed for 16 seconds is lost.
test.each([
  ['a helmfile', { 'helmfile.yaml.gotmpl': release(`installed: ${EXEC}`) }],
  ['state values', { 'helmfile.yaml': `values: [a.gotmpl]\n${release('')}`, 'a.gotmpl': `a: ${EXEC}` }],
  ["a release's key", { 'helmfile.yaml': release(`installedTemplate: '${EXEC}'`) }],
  ['a values file', withValues(`a: ${EXEC}`)],
  [
    'a patch',
    {
      'helmfile.yaml': release('strategicMergePatches: [a.gotmpl]'),
      'a.gotmpl': `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\nimmutable: ${EXEC}`,
    },
  ],
  [
    'a manifest',
    {
      'helmfile.yaml': release('').replace('./chart', './plain'),
      'plain/a.yaml.gotmpl': `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\nimmutable: ${EXEC}`,
    },
  ],
  ["a hook's command", { 'helmfile.yaml': release(`hooks: [{events: [prepare], command: '${EXEC}'}]`) }],
])('timers fire while `exec` runs in %s', async (_name, files) => {
  const cwd = tempFolder({ ...ECHO_CHART, 'ask.sh': ASK });
  writeFiles(
    cwd,
    mapValues(files, (text) => text.replaceAll('ROOT', cwd)),
  );
  let answers = 0;
  const timer = setInterval(() => {
    if (!existsSync(path.join(cwd, 'question'))) return;
    rmSync(path.join(cwd, 'question'));
    writeFileSync(path.join(cwd, 'answer'), '');
    answers++;
  }, 10);
  onTestFinished(() => clearInterval(timer));
  expect((await render(await load({ cwd }))).releases).toHaveLength(1);
  expect(answers).toBeGreaterThan(0);
});

test('a template that runs programs does each thing once', async () => {
  const template = `{{ $_ := set .Values "count" (add1 .Values.count) }}
{{ $_ := mergeOverwrite .Values (dict "deep" (dict "text" (print .Values.deep.text "+"))) }}
{{ $random := randAlpha 20 }}
before: {{ isFile "log" }}
same: {{ eq $random (exec "echo" (list "-n" $random)) }}
lines: [{{ range until 3 }}{{ exec "sh" (list "-c" "echo >> log; wc -l < log") | trim }},{{ end }}]
after: {{ isFile "log" }}
count: {{ .Values.count }}
text: {{ .Values.deep.text }}`;
  const files = withValues(template);
  files['helmfile.yaml'] += 'values: [{count: 0, deep: {text: a}}]';
  const cwd = tempFolder({ ...ECHO_CHART, ...files });
  expect(await valuesIn(cwd)).toEqual({
    before: false,
    same: true,
    lines: [1, 2, 3],
    after: true,
    count: 1,
    text: 'a+',
  });
});

test.each([
  ['fails', '"false" list', /false failed with exit code 1/],
  ['is missing', '"no-such-program" list', /no-such-program was not found/],
  ['prints without end', '"yes" list', /yes printed more than 64/],
])('a program that %s is reported with the line that ran it', async (_name, call, message) => {
  const cwd = tempFolder({ ...ECHO_CHART, ...withValues(`a: 1\nb: {{ exec ${call} }}`) });
  expect(await failureOf(() => valuesIn(cwd))).toMatchObject({ line: 2, message: expect.stringMatching(message) });
});

test('`kustomizeBinary` holds for its own stack alone', async () => {
  const cwd = tempFolder({
    'helmfile.yaml': `kustomizeBinary: ${programs.kustomize}\n${release('').replace('./chart', './base')}`,
    'base/kustomization.yaml': 'configMapGenerator: [{name: web}]',
    own: `#!/bin/sh\necho ran >> log\nexec ${programs.kustomize} "$@"`,
  });
  chmodSync(path.join(cwd, 'own'), 0o755);
  await render(await load({ cwd, helmfile: { kustomizeBinary: path.join(cwd, 'own') } }));
  await render(await load({ cwd }));
  expect(readFileSync(path.join(cwd, 'log'), 'utf8')).toBe('ran\n');
});
