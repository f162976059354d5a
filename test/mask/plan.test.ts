import { inspect } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeelsonError } from '../../src/core/errors.js';
import { maskError, maskEvent } from '../../src/mask/messages.js';
import { maskPlan } from '../../src/mask/plan.js';
import { SecretSet } from '../../src/mask/secret-set.js';
import { base64 } from '../support/base64.js';
import { change, objectPlan, planChanging, planOf, releasePlan } from '../support/plans.js';

const [OLD, NEW] = ['0ld-Zq7-secret', 'n3w-Xk9-secret'];
const [H, C] = ['<hidden>', '<hidden, changed>'];

function masked(plan, ...values) {
  const secrets = new SecretSet();
  secrets.add(values);
  const untouched = structuredClone(plan);
  const result = maskPlan(plan, secrets);
  expect(plan).toEqual(untouched);
  return result;
}

const changesOf = (plan) => plan.releases.flatMap(({ objects }) => objects).flatMap(({ changes }) => changes);

test.each([
  ['a whole value', OLD, NEW, H, C],
  ['part of a value', `--key=${OLD} -v`, `--key=${NEW} -v`, `--key=${H} -v`, `--key=${C} -v`],
  ['a value that changes around it too', `a ${OLD} b`, `c ${NEW} d`, H, `c ${C} d`],
  ['base64', base64(OLD), base64(NEW), H, C],
  ['a kept secret in a changed value', `${NEW}@one`, `${NEW}@two`, `${H}@one`, `${H}@two`],
  ['a number', 4711, NEW, H, C],
  ['a URL nobody declared', 'db://u:one@h', 'db://u:two@h', `db://u:${H}@h`, `db://u:${C}@h`],
  ['a list', ['-v=1', `-p=${OLD}`], ['-v=2', '-q', `-p=${NEW}`], ['-v=1', `-p=${H}`], ['-v=2', '-q', `-p=${C}`]],
  ['a map', { a: 1, b: OLD }, { a: 2, b: NEW }, { a: 1, b: H }, { a: 2, b: C }],
  [
    'a list of maps that shifts',
    [{ u: 'ann', p: OLD }],
    [{ u: 'bob' }, { u: 'ann', p: NEW }],
    [{ u: 'ann', p: H }],
    [{ u: 'bob' }, { u: 'ann', p: H }],
  ],
  [
    'lines, whose other changes stay readable',
    `port: 1\nkey: ${OLD}\nsame\ngone\n`,
    `port: 2\nkey: ${NEW}\nsame\n`,
    `port: 1\nkey: ${H}\nsame\ngone\n`,
    `port: 2\nkey: ${C}\nsame\n`,
  ],
  ['a line that moves', `key: ${OLD}\na\nb`, `a\nb\nkey: ${NEW}`, `key: ${H}\na\nb`, `a\nb\nkey: ${H}`],
  ['a line whose key is renamed', `a\nold_key=${OLD}`, `a\nkey=${NEW}`, `a\n${H}`, `a\nkey=${C}`],
  ['a script', ['sh', `a\nlogin ${OLD}`], ['sh', `a\nlogin ${NEW}`], ['sh', `a\nlogin ${H}`], ['sh', `a\nlogin ${C}`]],
])('the old secret is hidden with the new one in %s', (_name, before, after, shownBefore, shownAfter) => {
  expect(changesOf(masked(planChanging('Widget', change('spec.x', before, after)), NEW))).toEqual([
    { path: 'spec.x', before: shownBefore, after: shownAfter, cause: 'config', sensitive: true },
  ]);
});

test('an old key of several lines is hidden, however it is indented', () => {
  const pem = (...lines: string[]) => ['-----BEGIN KEY-----', ...lines, '-----END KEY-----'].join('\n');
  const config = (key: string) => `key: |\n  ${key.replaceAll('\n', '\n  ')}\nport: 1`;
  const plan = planChanging(
    'ConfigMap',
    change('data.a', config(pem('AAAA', 'same', 'BBBB=')), config(pem('CCCC', 'same'))),
  );
  expect(changesOf(masked(plan, pem('CCCC', 'same')))[0]).toMatchObject({
    before: `key: |\n  ${H}\nport: 1`,
    after: `key: |\n  ${H}\n  ${C}\n  ${H}\nport: 1`,
  });
});

test('whatever else changes in a text, neither secret shows and the sides still differ', () => {
  const lines = fc.array(fc.constantFrom('a: 1', 'a: 2', 'b=3', 'word', '', '  - item'), { maxLength: 6 });
  const line = fc.constantFrom('key: %', '  - %', '%', 'url=x://h/%?a', '{"k":"%","n":1}', 'run --with %');
  const holds = fc.property(lines, lines, lines, lines, line, (a, b, c, d, template) => {
    const text = (head: string[], secret: string, tail: string[]) =>
      [...head, template.replace('%', secret), ...tail].join('\n');
    const [shown] = changesOf(
      masked(planChanging('ConfigMap', change('data.a', text(a, OLD, b), text(c, NEW, d))), NEW),
    );
    expect(JSON.stringify(shown)).not.toMatch(/Zq7|Xk9/);
    expect(shown.before).not.toBe(shown.after);
  });
  fc.assert(holds, { seed: 7, numRuns: 500 });
});

test('two secrets that swap places still show as a change', () => {
  const [shown] = changesOf(
    masked(planChanging('ConfigMap', change('data.a', `${OLD}\n${NEW}`, `${NEW}\n${OLD}`)), OLD, NEW),
  );
  expect(shown.before).not.toBe(shown.after);
});

test("a Secret's data is always hidden, and then wherever else it lands", () => {
  const body = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'b' },
    stringData: { token: 'b0dy-secret', a: 'x' },
  };
  const objects = [
    objectPlan('ConfigMap', 'c', {
      changes: [change('data.old', `x ${OLD}`, undefined), change('data.new', undefined, 'b0dy-secret')],
    }),
    objectPlan('Secret', 'a', {
      changes: [change('data["tls.key"]', base64(OLD), base64(NEW)), change('type', 'a', 'b')],
    }),
    objectPlan('Secret', 'b', { action: 'create', body }),
  ];
  const plan = masked(planOf([releasePlan('web', { objects })]));
  expect(changesOf(plan).map(({ before, after }) => [before, after])).toEqual([
    [`x ${H}`, undefined],
    [undefined, H],
    [H, C],
    ['a', 'b'],
  ]);
  expect(plan.releases[0].objects[2].body).toEqual({ ...body, stringData: { token: H, a: H } });
});

test('an old secret that was recognised in one place is hidden in all', () => {
  const release = releasePlan('web', {
    values: [{ path: 'db.password', before: OLD, after: NEW }],
    objects: [objectPlan('Job', 'a', { changes: [change('spec.args', [`--old=${OLD}`], undefined)] })],
  });
  expect(JSON.stringify(masked(planOf([release]), NEW))).not.toContain(OLD);
});

test('a last-applied annotation is hidden, since its secrets may be known to nobody', () => {
  const key = 'kubectl.kubernetes.io/last-applied-configuration';
  const plan = planChanging(
    'Secret',
    change(`metadata.annotations["${key}"]`, OLD, undefined),
    change('metadata.annotations', { [key]: OLD }, {}),
  );
  expect(changesOf(masked(plan)).map(({ before }) => before)).toEqual([H, { [key]: H }]);
});

test('the checksum of a Secret or a config file is hidden, since guesses can be tested against it', () => {
  const checksum = (of: string) => change(`spec.template.metadata.annotations["checksum/${of}"]`, 'aa13', 'f36e');
  expect(changesOf(masked(planChanging('Deployment', checksum('secret'), checksum('config'))))).toMatchObject([
    { before: H, after: C },
    { before: H, after: C },
  ]);
});

test('a secret is hidden in paths, keys, names, hooks and problems', () => {
  const changes = [change(`spec.users[name=${NEW}].keys.${NEW}`, undefined, { [NEW]: 1, [OLD]: 2 })];
  const release = releasePlan('web', {
    objects: [objectPlan('Widget', `user-${NEW}`, { changes })],
    hooks: [{ type: 'command', event: 'presync', name: 'login', command: ['login', NEW], unpredicted: true }],
    kept: [{ apiVersion: 'v1', kind: 'Widget', name: NEW, reason: 'kept' }],
  });
  const problems = [
    { severity: 'error', code: 'x', message: NEW, hint: NEW, object: `Widget ${NEW}`, path: `a.${NEW}` },
  ];
  const plan = masked(planOf([release], { problems }), NEW, OLD);
  expect(JSON.stringify(plan)).not.toContain('secret');
  expect(changesOf(plan)[0]).toMatchObject({
    path: `spec.users[name=${H}].keys["${H}"]`,
    after: { [H]: 1, [`${H} 2`]: 2 },
  });
});

test('short secrets are hidden where they are the value, and the rest stays readable', () => {
  const untouched = [
    change('spec.replicas', 2, 1),
    change('spec.paused', false, true),
    change('spec.db', { port: 1234, tls: 'off' }, { port: 5432, tls: 'on' }),
    change('roleRef.name', 'view', 'cluster-admin'),
    change('metadata.labels["app.kubernetes.io/name"]', 'web', 'admin'),
    change('spec.users[name=admin].host', 'a', 'web-db.shop.svc'),
  ];
  const hidden = [
    change('env[name=USER].value', 'root', 'admin'),
    change('data.debug', 'false', 'true'),
    change('spec.pin', 2, 1),
  ];
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'a' },
    stringData: { host: 'web-db', port: '5432', tls: 'on' },
  };
  const release = releasePlan('admin', {
    values: [{ path: 'enabled', after: true }],
    objects: [
      objectPlan('Service', 'web-db', { changes: [...untouched, ...hidden] }),
      objectPlan('Secret', 'admin', { body: secret }),
    ],
  });
  const plan = masked(planOf([release]), true, 1, 'admin');
  expect(changesOf(plan)).toEqual([
    ...untouched,
    ...hidden.map((each) => ({ ...each, before: H, after: C, sensitive: true })),
  ]);
  expect(plan.releases[0]).toMatchObject({
    name: 'admin',
    values: [{ after: H }],
    objects: [{ name: 'web-db' }, { name: 'admin' }],
  });
});

test('errors and events hold no secret, however they are printed', () => {
  const secrets = new SecretSet();
  secrets.add(NEW);
  const problem = { severity: 'error', code: 'x', message: NEW };
  const error = new KeelsonError('refused', `bad ${NEW}`, {
    hint: NEW,
    line: 3,
    problems: [problem],
    cause: new Error(NEW),
  });
  const object = { apiVersion: 'v1', kind: 'Pod', name: NEW };
  const events = [
    { type: 'output', source: 'hook', text: NEW },
    { type: 'command-output', source: 'hook', text: base64(NEW) },
    { type: 'waiting', ready: 0, total: 1, unready: [{ object, reason: NEW }] },
    { type: 'object-written', object, action: 'create' },
    { type: 'undoing', reason: NEW },
    { type: 'problem', problem },
    { type: 'download', url: `https://me:${OLD}@a.test` },
    { type: 'release-replanned', plan: planChanging('Widget', change('a', OLD, NEW)).releases[0] },
  ];
  const shown = [
    ...[error, Object.assign(new TypeError(NEW), { input: NEW }), NEW].map((each) => maskError(each, secrets)),
    ...events.map((event) => maskEvent(event, secrets)),
  ];
  expect(inspect(shown, { depth: null })).not.toMatch(new RegExp(`${OLD}|${NEW}|${base64(NEW)}`));
  expect(shown[0]).toBeInstanceOf(KeelsonError);
  expect(shown[0]).toMatchObject({ code: 'refused', message: `bad ${H}`, line: 3 });
});
