import { X509Certificate } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import type { KubeObject } from '../../../src/core/model/object.js';
import { bcryptjs } from '../../../src/gotemplate/index.js';
import type { RenderResult } from '../../../src/render/types.js';
import { object } from '../chart-harness.js';
import {
  CHECKSUM,
  chartOf,
  configMap,
  field,
  type Installed,
  install,
  installed,
  installedByHelm,
  over,
  secret,
} from './harness.js';

type Content = string | Buffer;
const encoded = (content: Content) => Buffer.from(content).toString('base64');

/** The cluster after someone changed keys of one object. */
function edit(state: Installed, name: string, changes: Record<string, Content>): Installed {
  const change = (original: KubeObject) => {
    const copy = structuredClone(original);
    for (const [key, content] of Object.entries(changes)) {
      delete copy.stringData?.[key];
      copy.data = { ...copy.data, [key]: copy.kind === 'Secret' ? encoded(content) : content };
    }
    return copy;
  };
  return { ...state, live: state.live.map((one) => (one.metadata.name === name ? change(one) : one)) };
}

/** A key of a Secret, in base64. */
function stored(from: RenderResult | Installed, key: string, name = 's'): string {
  const found = ('live' in from ? from.live : from.rendered.objects).find((one) => one.metadata.name === name);
  return found.stringData?.[key] === undefined ? found.data[key] : encoded(found.stringData[key]);
}

const text = (from: RenderResult | Installed, key: string, name = 's') =>
  Buffer.from(stored(from, key, name), 'base64').toString();
const alarms = ({ problems }: RenderResult) => problems.filter(({ severity }) => severity !== 'notice');

/** Renders over an edit, and checks that two more applies change nothing. */
async function follow(chart: string, state: Installed, values = ''): Promise<RenderResult> {
  const first = await over(chart, state, values);
  expect(first.problems.filter(({ severity }) => severity === 'error')).toEqual([]);
  const second = await over(chart, installed(first), values);
  const third = await over(chart, installed(second), values, { regenerate: ['other'] });
  for (const later of [second, third]) {
    expect(later.rendered.objects).toEqual(first.rendered.objects);
    expect(later.problems).toEqual([]);
  }
  return first;
}

const SHAPES: Content[] = [
  'a-much-longer-password-than-the-chart-would-make',
  'app',
  '123456',
  'p@ss: "w\\rd" #$&/+',
  'пароль-密码',
  '!!!',
  'with a line break\n',
  'x\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: smuggled}',
  Buffer.from([0xff, 0x00, 0xfe, 0x80, 0x41]),
];

describe.each([
  ['with memory', install],
  ['on takeover', installedByHelm],
])('a value that was changed in the cluster, %s', (_name, begin) => {
  test.each([
    'data: {a: {{ randAlphaNum 16 | b64enc | quote }}}',
    'stringData:\n  a: p{{ randAlphaNum 16 }}',
    'stringData:\n  a: {{ randAlpha 16 }}',
    'stringData: {a: {{ randAlphaNum 16 | lower | quote }}}',
    'stringData: {a: {{ randAlphaNum 16 | sha256sum | quote }}}',
    'stringData: {a: "{{ randInt 1000 9999 }}"}',
    'data: {a: {{ randBytes 32 | quote }}}',
  ])('stays in any shape: %s', async (body) => {
    const chart = chartOf({ secret: object('Secret', 's', body) });
    const first = await begin(chart);
    expect((await over(chart, first)).rendered.objects).toEqual(first.live);
    let last = first;
    for (const shape of SHAPES) {
      for (const state of [first, last]) {
        const result = await follow(chart, edit(state, 's', { a: shape }));
        expect([stored(result, 'a'), result.rendered.objects.length]).toEqual([encoded(shape), 1]);
        expect(result.problems).toMatchObject([{ code: 'generated-value-edited', object: 'Secret s' }]);
        expect(result.generated.freshFields).toEqual([]);
        last = installed(result);
      }
    }
  });

  const shared = chartOf({
    secret: `{{ $p := randAlphaNum 16 }}${secret(`password: {{ quote $p }}
url: {{ printf "db://app:%s@%s/app" (urlquery $p) .Values.host | quote }}
docker: {{ dict "auth" (print "u:" $p | b64enc) | toJson | quote }}`)}---
${secret('copy: {{ quote $p }}', 'second')}---\n${configMap('copy: {{ quote $p }}')}`,
    CHECKSUM,
  });

  test('spreads to its copies and its checksum, along with a change of the values', async () => {
    const state = await begin(shared);
    for (const [name, key] of [
      ['s', 'password'],
      ['second', 'copy'],
    ] as const) {
      const result = await follow(shared, edit(state, name, { [key]: 'n€w p@ss' }), 'host: b');
      expect(text(result, 'url')).toBe('db://app:n%E2%82%ACw+p%40ss@b/app');
      expect(text(result, 'docker')).toBe(`{"auth":"${encoded('u:n€w p@ss')}"}`);
      expect([text(result, 'password'), text(result, 'copy', 'second')]).toEqual(['n€w p@ss', 'n€w p@ss']);
      expect(field(result, 'c', 'copy')).toBe('n€w p@ss');
      expect(field(result, 'sum', 'sum')).not.toBe(field(state, 'sum', 'sum'));
      expect(alarms(result)).toEqual([]);
    }
  });

  test('stays in each Secret where two were changed differently, but a copy outside them is drift', async () => {
    const state = await begin(shared);
    const result = await follow(shared, edit(edit(state, 's', { password: 'one' }), 'second', { copy: 'two' }));
    expect([text(result, 'password'), text(result, 'copy', 'second')]).toEqual(['one', 'two']);
    expect((await over(shared, edit(state, 'c', { copy: 'other' }))).rendered.objects).toEqual(state.live);
  });

  test('is read out of a URL or a file, whose other edits are drift', async () => {
    const chart = chartOf({
      secret: secret(`url: "db://app:{{ randAlphaNum 12 }}@{{ .Values.host }}/app"
file: "level=1\\nadmin={{ randAlphaNum 12 }}\\nguest={{ randAlphaNum 12 }}\\n"`),
    });
    const state = await begin(chart);
    const file = text(state, 'file').replace(/admin=.*/, 'admin=much = longer than before');
    const rotated = edit(state, 's', { url: 'db://app:p@ss:1/x@a/app', file: file.replace('level=1', 'level=2') });
    const result = await follow(chart, rotated, 'host: b');
    expect([text(result, 'url'), text(result, 'file')]).toEqual(['db://app:p@ss:1/x@b/app', file]);

    const again = await follow(chart, edit(installed(result), 's', { url: 'db://app:app@b/app' }), 'host: c');
    const last = await follow(chart, edit(installed(again), 's', { url: 'db://app:last@c/app' }), 'host: d');
    expect(text(last, 'url')).toBe('db://app:last@d/app');

    const drifted = edit(state, 's', { url: text(state, 'url').replace('@a/', '@elsewhere/') });
    expect((await over(chart, drifted)).rendered.objects).toEqual(state.live);
  });

  test('is never overwritten where it cannot be told from the rest of the field', async () => {
    const chart = chartOf({ secret: secret('url: "db://app:{{ randAlphaNum 12 }}@{{ .Values.host }}/app"') });
    const rewritten = edit(await begin(chart), 's', { url: 'host=x password=y' });
    const result = await follow(chart, rewritten);
    expect(text(result, 'url')).toBe('host=x password=y');
    for (const state of [rewritten, installed(result)]) {
      expect(alarms(await over(chart, state, 'host: b'))).toMatchObject([{ code: 'generated-value-lost' }]);
    }
  });

  test('reaches its copies where the template does not quote it', async () => {
    const chart = chartOf({
      secret: `{{ $p := randAlpha 16 }}${secret('password: {{ $p }}\nurl: db://{{ $p }}@{{ .Values.host }}\nsum: x{{ sha256sum $p }}')}`,
    });
    const result = await follow(chart, edit(await begin(chart), 's', { password: 'a: b #c' }));
    expect([text(result, 'password'), text(result, 'url')]).toEqual(['a: b #c', 'db://a: b #c@a']);
    expect(alarms(result)).toMatchObject([{ code: 'generated-value-stale', path: 'stringData.sum' }]);
    expect(text(await follow(chart, installed(result), 'host: b'), 'url')).toBe('db://a: b #c@b');
  });

  test.each(['htpasswd "u" $p', '(split ":" (htpasswd "" $p))._1'])('has a matching hash: %s', async (hash) => {
    const chart = chartOf({
      secret: `{{ $p := randAlphaNum 16 }}${secret(`password: {{ quote $p }}\nhash: {{ ${hash} | quote }}`)}`,
    });
    const state = await begin(chart);
    const result = await follow(chart, edit(state, 's', { password: 'rotated' }));
    expect(bcryptjs().compareSync('rotated', text(result, 'hash').replace('u:', ''))).toBe(true);

    for (const changes of [{ password: 'rotated', hash: 'u:$apr1$abc$def' }, { hash: bcryptjs().hashSync('x', 4) }]) {
      const edited = edit(state, 's', changes);
      const kept = await follow(chart, edited);
      expect([text(kept, 'password'), text(kept, 'hash')]).toEqual([text(edited, 'password'), changes.hash]);
    }
  });

  test('gives way, as a hash, to a new password in the values', async () => {
    const chart = chartOf({ secret: secret('hash: {{ bcrypt .Values.host | quote }}') });
    const result = await over(chart, edit(await begin(chart), 's', { hash: 'by hand' }), 'host: b');
    expect(bcryptjs().compareSync('b', text(result, 'hash'))).toBe(true);
    expect(alarms(result)).toMatchObject([{ code: 'generated-value-changes' }]);
  });

  test('may be a certificate of another authority, name and key type', async () => {
    const chart = chartOf({
      secret: `{{ $ca := genCA "ca" 365 }}{{ $leaf := genSignedCert "web" nil (list .Values.host) 365 $ca }}
${secret('ca: {{ quote $ca.Cert }}\ncrt: {{ quote $leaf.Cert }}\nkey: {{ quote $leaf.Key }}')}---
${configMap('bundle: {{ b64enc $ca.Cert }}')}`,
    });
    const elsewhere = await installedByHelm(
      chartOf({
        secret: `{{ $ca := genCAWithKey "corp" 900 (genPrivateKey "ecdsa") }}
{{ $leaf := genSignedCertWithKey "other" nil (list "x" "y") 90 $ca (genPrivateKey "ecdsa") }}
${secret('ca: {{ quote $ca.Cert }}\ncrt: {{ print $leaf.Cert $ca.Cert | quote }}\nkey: {{ quote (trim $leaf.Key) }}')}`,
      }),
    );
    const theirs = Object.fromEntries(['ca', 'crt', 'key'].map((key) => [key, text(elsewhere, key)]));
    const rotated = edit(await begin(chart), 's', theirs);
    const result = await follow(chart, rotated);
    expect(result.rendered.objects[0]?.stringData).toEqual(theirs);
    expect(field(result, 'c', 'bundle')).toBe(encoded(theirs.ca));

    for (const state of [rotated, installed(result)]) {
      expect(alarms(await over(chart, state, 'host: b'))).toContainEqual(
        expect.objectContaining({ code: 'generated-value-lost' }),
      );
      const renewed = await over(chart, state, 'host: b', { regenerate: true });
      expect(new X509Certificate(text(renewed, 'crt')).checkHost('b')).toBe('b');
    }
  });
});

describe('a password that was set by hand', () => {
  const chart = chartOf({ secret: secret('a: {{ randAlphaNum (int .Values.length) | quote }}') });
  const rotate = async (state: Installed, a: string) => installed(await over(chart, edit(state, 's', { a })));

  test('outlasts a new length and a rollback to it, but not --regenerate', async () => {
    const first = await rotate(await install(chart), 'the first one');
    expect(text(await follow(chart, first, 'length: 20'), 'a')).toBe('the first one');
    const { remembered } = await rotate(first, 'the second');
    expect(text(await follow(chart, { ...first, remembered }), 'a')).toBe('the first one');
    expect(text(await over(chart, edit(first, 's', { a: 'x' }), '', { regenerate: true }), 'a')).toMatch(/^\w{16}$/);
  });

  test('is reported as secret', async () => {
    const reported: unknown[] = [];
    const setup = { options: { secrets: { add: (value: unknown) => reported.push(value) } } };
    await over(chart, edit(await install(chart), 's', { a: 'set by hand' }), '', {}, setup);
    expect(reported.flat()).toContain('set by hand');
  });
});

test('what a failed Helm upgrade did not get to replace is no edit', async () => {
  const hashOf = (password: string) => chartOf({ secret: secret(`hash: {{ bcrypt "${password}" | quote }}`) });
  const [deployed, failed] = [await installedByHelm(hashOf('old')), await installedByHelm(hashOf('new'))];
  const result = await over(hashOf('new'), { ...failed, live: deployed.live }, '', { older: [deployed.previous] });
  expect(bcryptjs().compareSync('new', text(result, 'hash'))).toBe(true);
});
