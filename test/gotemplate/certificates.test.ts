import { spawnSync } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { derParts } from '../../src/core/formats/der.js';
import { programs } from '../support/programs.js';
import { tempFile } from '../support/temp.js';
import { askHelm, render } from './oracle.js';

interface Pair {
  Cert: string;
  Key: string;
}

const inHelm = (source: string) => String(askHelm([source]).get(source));
const literal = ({ Cert, Key }: Pair) => `(buildCustomCert "${btoa(Cert)}" "${btoa(Key)}")`;
const HOST = '"web" (list "10.0.0.1" "2001:db8::1" "::ffff:10.0.0.2") (list "web.shop" "*.web") 30';

test('a chain verifies, and Helm accepts its keys and signs with them', () => {
  const [ca, leaf]: Pair[] = JSON.parse(
    render(`{{ $ca := genCA "ca" 36500 }}{{ list $ca (genSignedCert ${HOST} $ca) | toJson }}`),
  );
  const [authority, certificate] = [new X509Certificate(ca.Cert), new X509Certificate(leaf.Cert)];
  expect([authority.ca, certificate.ca]).toEqual([true, false]);
  expect(authority.verify(authority.publicKey) && certificate.verify(authority.publicKey)).toBe(true);
  expect(certificate.checkIssued(authority) && certificate.checkPrivateKey(createPrivateKey(leaf.Key))).toBe(true);
  expect([certificate.checkHost('a.b'), certificate.checkHost('web.shop'), certificate.checkIP('10.0.0.2')]).toEqual([
    undefined,
    'web.shop',
    '10.0.0.2',
  ]);
  expect(Date.parse(certificate.validTo) - Date.parse(certificate.validFrom)).toBe(30 * 86_400_000);
  expect(certificate.publicKey.asymmetricKeyDetails).toEqual({ modulusLength: 2048, publicExponent: 65537n });
  // Go checks every number of an RSA key as it reads it.
  const signed = inHelm(`{{ (genSignedCertWithKey "a" nil nil 1 ${literal(ca)} ${literal(leaf)}.Key).Cert }}`);
  expect(new X509Certificate(signed).verify(authority.publicKey)).toBe(true);
});

test('given the same keys, certificates differ from those of Helm only in serial number, dates and signature', () => {
  const keys: string[] = JSON.parse(
    render(
      '{{ list (genSelfSignedCert "a" nil nil 1).Key (genPrivateKey "ecdsa") (genPrivateKey "ed25519") | toJson }}',
    ),
  );
  const calls = keys.flatMap((pem) => {
    const key = JSON.stringify(pem);
    const ca = `(genCAWithKey "né_ca" 1 ${key})`;
    return [ca, `(genSignedCertWithKey ${HOST} ${ca} ${key})`, `(genSelfSignedCertWithKey "" nil (list "a") 1 ${key})`];
  });
  const source = `{{ list ${calls.join(' ')} | toJson }}`;
  const stable = (json: string) =>
    JSON.parse(json).map(({ Cert, Key }: Pair) => {
      const fields = derParts(derParts(new X509Certificate(Cert).raw)[0]);
      return [Key, ...fields.filter((_, index) => index !== 1 && index !== 4).map((field) => field.toString('hex'))];
    });
  expect(stable(render(source))).toEqual(stable(inHelm(source)));
});

test('an authority made by Helm can sign, and Helm reads our DSA keys', () => {
  const dsa = render('{{ genPrivateKey "dsa" }}');
  expect(createPrivateKey(dsa).asymmetricKeyDetails).toEqual({ modulusLength: 2048, divisorLength: 256 });
  const ca: Pair = JSON.parse(
    inHelm(
      `{{ $ca := genCAWithKey "ca" 1 (genPrivateKey "ecdsa") }}{{ $_ := buildCustomCert (b64enc $ca.Cert) "${btoa(dsa)}" }}{{ toJson $ca }}`,
    ),
  );
  const signed = new X509Certificate(
    render(`{{ (genSignedCertWithKey "a" nil nil 1 ${literal(ca)} (genPrivateKey "ed25519")).Cert }}`),
  );
  const authority = new X509Certificate(ca.Cert);
  expect(signed.checkIssued(authority) && signed.verify(authority.publicKey)).toBe(true);
});

test("Apache's htpasswd accepts the password, and no other", () => {
  const file = tempFile('users', render('{{ htpasswd "ann" "pässword" }}\n'));
  const statuses = ['pässword', 'password'].map(
    (password) => spawnSync(programs.htpasswd, ['-vb', file, 'ann', password]).status,
  );
  expect(statuses).toEqual([0, 3]);
});

test('each side decrypts what the other encrypted', () => {
  const theirs = inHelm(
    `{{ encryptAES "key" "${render('{{ encryptAES "key" "sixteen  letters" }}')}" | decryptAES "key" | decryptAES "key" | encryptAES "other" }}`,
  );
  expect(render(`{{ decryptAES "other" "${theirs}" }}`)).toBe('sixteen  letters');
});
