import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { bcryptjs } from '../../../src/gotemplate/index.js';
import { chart, defineStack, load, secret as markSecret, renderToFolder } from '../../../src/index.js';
import { parseObjects } from '../../../src/yaml/manifest.js';
import { chartFolder, object } from '../../render/chart-harness.js';
import { configMap, secret } from '../../render/stable-values/harness.js';
import { tempFolder } from '../../support/temp.js';

const hook = (name: string, events: string) => object('Pod', name, `  annotations: {helm.sh/hook: "${events}"}\n`);
const workload = (annotations: string, env = '[]') =>
  object(
    'Deployment',
    'web',
    `spec:\n  template:\n    metadata: {annotations: ${annotations}}\n    spec: {containers: [{name: c, env: ${env}}]}`,
  ).replace('v1', 'apps/v1');

function project(...templates: string[]) {
  const source = chartFolder({
    'values.yaml': 'host: a\npassword: first',
    ...Object.fromEntries(templates.map((text, index) => [`templates/${index}.yaml`, text])),
  });
  const cwd = tempFolder();
  const folder = path.join(cwd, 'out');
  const fileOf = (name: string) => path.join(folder, '1-manifest', `${name}.yaml`);
  return {
    folder,
    fileOf,
    async render(options = {}, values = {}) {
      const definition = defineStack({ releases: [chart({ name: 'web', namespace: 'ns', chart: source, values })] });
      return renderToFolder(await load({ definition, cwd }), { folder, ...options });
    },
    files: () =>
      Object.fromEntries(
        globSync('**', { cwd: folder, dot: true }).map((file) => [file, readFileSync(path.join(folder, file), 'utf8')]),
      ),
    read: (name: string) => parseObjects(readFileSync(fileOf(name), 'utf8'))[0],
  };
}

test.each([
  ['in a Secret', object('Secret', 's', 'data: {a: {{ randAlphaNum 16 | b64enc }}}')],
  ['that is short', secret('pin: "{{ randNumeric 2 }}"')],
  ['that is hashed', secret('a: "{{ randAlphaNum 16 | sha256sum }}"')],
  ['that is binary', object('Secret', 's', 'data: {a: "{{ randBytes 32 }}"}')],
  ['in a variable', workload('{}', '[{name: DB_PASSWORD, value: "{{ randAlphaNum 16 }}"}]')],
  ['that is a private key', configMap('pem: {{ genPrivateKey "ecdsa" | quote }}')],
])('a generated password %s is not written without showSecrets', async (_name, template) => {
  const app = project(template);
  await expect(app.render()).rejects.toMatchObject({ code: 'secrets-in-output' });
  expect(existsSync(app.folder)).toBe(false);
});

test('text computed from a secret is not written, while a password from plain values is', async () => {
  const app = project(configMap('a: {{ .Values.password | upper | trunc 9 }}'));
  const refused = app.render({}, { password: markSecret('Zq7-computed-Xk9') });
  await expect(refused).rejects.toMatchObject({ code: 'secrets-in-output' });
  await app.render({}, { password: 'in-the-repository' });
  expect(Object.values(app.files()).join()).toContain('IN-THE-RE');
});

const SECRETS = `{{ $ca := genCA "ca" 365 }}{{ $leaf := genSignedCert "web" nil (list .Values.host) 365 $ca }}
${secret(`plain: {{ randAlphaNum 16 | quote }}
url: "db://{{ randAlphaNum 16 }}@{{ .Values.host }}"
hashed: {{ randAlphaNum 16 | sha256sum | quote }}
login: {{ (split ":" (htpasswd "" .Values.password))._1 | quote }}
ca: {{ quote $ca.Cert }}
crt: {{ quote $leaf.Cert }}`)}`;
const RESTARTS = workload('{roll: "{{ randAlphaNum 8 }}", at: "{{ now | date "15:04:05.000" }}"}');
const show = { showSecrets: true };

test('with showSecrets, a second render changes no file, and a real change goes through', async () => {
  const app = project(
    SECRETS,
    RESTARTS,
    hook('migrate-{{ randAlpha 5 | lower }}', 'pre-upgrade'),
    hook('t-{{ uuidv4 }}', 'test'),
  );
  await app.render(show);
  const [files, { stringData: first }] = [app.files(), app.read('secret_ns_s')];
  await app.render(show);
  expect(app.files()).toEqual(files);
  for (const file of [app.fileOf('secret_ns_s'), path.join(app.folder, '.generated/ns_web_values')]) {
    expect(statSync(file).mode & 0o777).toBe(0o600);
  }

  const { roll } = app.read('deployment_ns_web').spec.template.metadata.annotations;
  const values = { host: 'b', password: 'second' };
  await app.render(show, values);
  const { stringData: second } = app.read('secret_ns_s');
  expect(second).toMatchObject({
    plain: first.plain,
    hashed: first.hashed,
    ca: first.ca,
    url: first.url.replace(/a$/, 'b'),
  });
  expect([second.crt === first.crt, bcryptjs().compareSync('second', second.login)]).toEqual([false, true]);
  expect(app.read('deployment_ns_web').spec.template.metadata.annotations.roll).not.toBe(roll);
  const changed = app.files();
  await app.render(show, values);
  expect(app.files()).toEqual(changed);
});

test('the values are recovered from the objects alone, and one that is edited in its file stays', async () => {
  const app = project(SECRETS, RESTARTS);
  await app.render(show);
  const objects = () => Object.entries(app.files()).filter(([file]) => file.endsWith('.yaml'));
  const first = objects();
  writeFileSync(
    path.join(app.folder, '.generated/ns_web_values'),
    app.files()['.generated/ns_web_values'].slice(0, -9),
  );
  await expect(app.render(show)).rejects.toMatchObject({
    code: 'damaged-state',
    problems: [{ hint: expect.stringContaining('delete this file') }],
  });
  rmSync(path.join(app.folder, '.generated'), { recursive: true });
  for (const _run of [1, 2]) {
    await app.render(show);
    expect(objects()).toEqual(first);
  }

  const file = app.fileOf('secret_ns_s');
  writeFileSync(file, readFileSync(file, 'utf8').replace(app.read('secret_ns_s').stringData.plain, 'set by hand'));
  await app.render(show);
  expect(app.read('secret_ns_s').stringData.plain).toBe('set by hand');
});

test('values that are no passwords stay the same without showSecrets, and no key is written with them', async () => {
  const unused = '{{ $unused := genPrivateKey "ecdsa" }}';
  for (const more of [unused, configMap('ca: {{ (genCAWithKey "ca" 365 (genPrivateKey "ecdsa")).Cert | quote }}')]) {
    const app = project(RESTARTS, more);
    await app.render();
    const files = app.files();
    await app.render();
    expect(app.files()).toEqual(files);
    expect(JSON.stringify(files)).not.toContain('PRIVATE KEY');
  }
});

test('test, rollback and delete hooks are left out, and named', async () => {
  const events = ['test', 'pre-delete', 'post-rollback', 'pre-install,pre-delete', 'post-upgrade'];
  const app = project(...events.map((event, index) => hook(`h${index}`, event)));
  const { written, problems } = await app.render();
  expect(written.map((file) => file.split('_')[2])).toEqual(['h3', 'h4']);
  const message = expect.stringMatching(/: Pod h0 \(test\), Pod h1 \(pre-delete\), Pod h2 \(post-rollback\)$/);
  expect(problems).toMatchObject([{ severity: 'notice', code: 'hooks-left-out', release: 'ns/web', message }]);
});
