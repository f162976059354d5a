import { expect, test } from 'vitest';
import { isSecretVariable, secrecyOf } from '../../src/core/model/secret-names.js';
import { SecretSet } from '../../src/mask/secret-set.js';
import { maskValue, VALUES } from '../../src/mask/value.js';
import { findChangedScalars } from '../../src/yaml/index.js';
import { base64 } from '../support/base64.js';

const words = (text: string) => text.trim().split(/\s+/);

test.each(
  words(`password adminPassword admin-password ADMIN_PASSWORD db.password superuserpassword passwords password2 passwd
    dbPass DBPASS db_pwd bindpw passphrase token apiTokenAdmin gitHubToken access-token apiKey APIKey api_key apikey
    accesskey secretAccessKey secretKey secretKeyBase clientSecret jwtSecretKey secretValue tls.key encryptionKey
    fernetKey credentials netrcCreds encryptionSalt sentryDsn erlangCookie htpasswd passwordHash PASSWORD_DATABASE`),
)('%s holds a secret, as a key and as a variable', (name) => {
  expect([secrecyOf(name), isSecretVariable(name)]).toEqual(['certain', true]);
});

test.each(
  words(`existingSecret secretName secretKeyRef existingSecretPasswordKey imagePullSecrets pullSecret topologyKey
    TLS_SECRET_NAME passwordFile tokenMountPath bearer_token_file TOKEN_TTL AUTH_ENABLED passwordLength numTokens
    publicKey keyspace keycloak valkey bypass PWD OLDPWD author`),
)('%s holds none', (name) => {
  expect(isSecretVariable(name)).toBe(false);
});

test.each(words('AUTH_HEADER TOKEN_USER SECRET_ENCRYPTION KEY'))('the variable %s may hold one', (name) => {
  expect(isSecretVariable(name)).toBe(true);
});

/** Values as they are shown, and what is then hidden of `text` elsewhere. */
function shown(values, text = '') {
  const secrets = new SecretSet();
  secrets.addValues(values);
  return { values: maskValue(values, [VALUES], secrets), text: secrets.maskText(text) };
}

const S = 'correct-horse';
const RANDOM = 'Zq7Xk9aa41';

test.each([
  ['a key', { db: { password: S } }, S],
  ['a number', { password: 48151623 }, '48151623'],
  ['a list of names and values', { env: [{ name: 'DB_PASSWORD', value: S }] }, S],
  ['a list of keys and values', { env: [{ key: 'api-token', value: S }] }, S],
  ['a list under the key', { passwords: [S] }, S],
  ['a map under the key', { passwords: { alice: S } }, S],
  ['a map of passwords by what they open', { passwords: { database: S } }, S],
  ['a header', { authHeader: `Bearer ${RANDOM}` }, `Bearer ${RANDOM}`],
  ['a wrapped value', { password: { value: S } }, S],
  ['a map of secrets', { secrets: { stripe: S } }, S],
  ['a key deep under secrets', { secrets: { payments: { stripe: RANDOM } } }, RANDOM],
  ['a name that is split over two keys', { api: { key: S } }, S],
  ['a doubtful key with a random value', { tokenKey: RANDOM }, RANDOM],
  ['a flag', { args: [`--db-password=${S}`] }, S],
  ['a flag and its value', { args: ['--db-password', S] }, S],
  ['a config file', { config: `port = 1\npassword = ${S}\n` }, S],
  ['JSON', { config: JSON.stringify({ db: { password: S } }) }, S],
  ['a Redis setting', { config: `port 1\nrequirepass ${S}\n` }, S],
  ['SQL', { script: `CREATE USER a WITH PASSWORD '${S}';` }, S],
  ['SQL in lower case', { script: `create user a\n  with encrypted password '${S}';` }, S],
  ["MySQL's form", { script: `CREATE USER 'a'@'%' IDENTIFIED BY '${S}';` }, S],
  ['a MySQL plugin', { script: `alter user a identified with caching_sha2_password by "${S}";` }, S],
  ['a PHP map', { config: `'password' => '${S}',` }, S],
  ['a PHP constant', { config: `define('DB_PASSWORD', '${S}');` }, S],
  ['a YAML block', { config: `client_secret: >-\n  ${S}\n` }, S],
  ['quoted words', { config: `password: "a ${RANDOM} b"` }, `a ${RANDOM} b`],
  [
    'a private key',
    { pem: `-----BEGIN PRIVATE KEY-----\n${RANDOM.repeat(4)}\n-----END PRIVATE KEY-----` },
    RANDOM.repeat(4),
  ],
  ['a connection string', { connection: `Server=db;Password=${S};Pooling=true` }, S],
])('a secret is found in %s, and hidden wherever it lands', (_name, values, secret) => {
  const result = shown(values, `login ${secret} now`);
  expect(JSON.stringify(result.values)).not.toContain(secret);
  expect(result.text).toBe('login <hidden> now');
});

test.each([
  { existingSecret: 'db-login-x7k2p9', existingSecretPasswordKey: 'db-password', secretName: 'web-tls' },
  { tlsSecret: 'grafana.local-tls', adminPasswordKey: 'postgres-password', passwordSecretKey: 'password' },
  { env: [{ name: 'DB_PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }] },
  { password: { secretName: 'db', secretKey: 'password' } },
  { imagePullSecrets: [{ name: 'registry' }, 'mirror'], secrets: ['etcd-client'] },
  { tolerations: [{ key: 'CriticalAddonsOnly' }, { key: 'node-role.kubernetes.io/master' }] },
  { matchExpressions: [{ key: 'shop-4a1c7292', operator: 'Exists' }] },
  { usePassword: true, ALLOW_EMPTY_PASSWORD: 'yes', password: '', privateKey: '/etc/ssl/private/web.key' },
  { token: '$(TOKEN)', password: '{{ .Values.global.password }}' },
  { credentials: { user: 'shop', host: 'db' }, tokenIssuer: 'https://login.example', authProvider: 'github' },
  { auth: { username: 'shop', database: 'orders', method: 'scram-sha-256' } },
  { secret: { create: true, name: 'login', annotations: { team: 'web' }, defaultMode: 420 } },
  { 'sealed-secrets': { image: { tag: '0.27.1-debian-12-r3' }, logLevel: 'info' } },
  { script: 'PASSWORD="$(cat /run/password)"\ntoken = read_token(path)\n' },
])('%j stays readable', (values) => {
  expect(shown(values).values).toEqual(values);
});

test.each([`root:${RANDOM}@tcp(db:3306)/shop`, `postgres://app:a/${RANDOM}@db/shop`])(
  'the password in %s is hidden',
  (address) => {
    expect(shown({}, address).text).toMatch(/:<hidden>@/);
  },
);

test('a common word or a small number is hidden under its key, and nowhere else', () => {
  expect(shown({ password: 'password', pass: 1, replicas: 1 }, 'the password of 1 user')).toEqual({
    values: { password: '<hidden>', pass: '<hidden>', replicas: 1 },
    text: 'the password of 1 user',
  });
});

test('a warning about how YAML reads a password does not quote it', () => {
  const problems = findChangedScalars('password: 0123456\n');
  expect(problems).toMatchObject([{ message: 'password: YAML reads the value as a number' }]);
  expect(JSON.stringify(problems)).not.toContain('123456');
});

const secretOf = (fields) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, ...fields });
const fileOf = (text: string) => secretOf({ stringData: { config: text } });

test.each([
  ['stringdata', secretOf({ stringdata: { a: RANDOM } })],
  ['Data', secretOf({ Data: { a: base64(RANDOM) } })],
  ['spec', secretOf({ spec: { stringData: { a: RANDOM } } })],
  ['a field within metadata', secretOf({ metadata: { name: 'a', stringData: { a: RANDOM } } })],
  ['a text in place of the map', secretOf({ stringData: RANDOM })],
  ['the kind in lower case', secretOf({ kind: 'secret', stringData: { a: RANDOM } })],
  ['a Docker login', fileOf(JSON.stringify({ auths: { 'r.test': { auth: base64(`me:${RANDOM}`) } } }))],
  ['YAML', fileOf(`db:\n  login: >-\n    ${RANDOM}\n`)],
  ['an ini file', fileOf(`[db]\nlogin = ${RANDOM}\n`)],
  ['an env file', fileOf(`export A=1\nexport LOGIN="${RANDOM}"\n`)],
  ['XML', fileOf(`<db><password>${RANDOM}</password></db>`)],
])("a Secret's content is found in %s", (_name, object) => {
  const secrets = new SecretSet();
  secrets.addObject(object);
  expect(secrets.maskText(`use ${RANDOM}`)).toBe('use <hidden>');
  expect(JSON.stringify(secrets.maskValue(object))).not.toMatch(RegExp(`${RANDOM}|${base64(RANDOM)}`));
});

test("the other settings of a Secret's file stay readable elsewhere", () => {
  const secrets = new SecretSet();
  secrets.addObject(fileOf(`host: db.shop.svc\nport: 5432\nlevel: info\npassword: ${S}\n`));
  expect(secrets.maskText(`db.shop.svc 5432 info ${S}`)).toBe('db.shop.svc 5432 info <hidden>');
});

test.each([String.raw`"Zq7\x01Xk9\u00a0aa"`, String.raw`\"Zq7\\x01Xk9\\u00a0aa\"`, String.raw`"Zq7\x01Xk9\_aa"`])(
  'a secret is found behind the escapes in %s',
  (quoted) => {
    const secrets = new SecretSet();
    secrets.add('Zq7\x01Xk9\u00a0aa');
    expect(secrets.maskText(quoted)).toMatch(/^\\?"<hidden>\\?"$/);
  },
);
