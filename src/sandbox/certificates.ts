import { generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto';
import {
  derBits,
  derExtension,
  derInteger,
  derOid,
  derSequence,
  derSet,
  derText,
  derTime,
  derTrue,
  derValue,
  toPem,
} from '../core/formats/der.js';

/** A certificate and its private key, both as PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

const DAY = 24 * 60 * 60 * 1000;
const ECDSA_WITH_SHA256 = derSequence(derOid('1.2.840.10045.4.3.2'));

export function createAuthority(name: string): KeyPair {
  return createCertificate(distinguishedName(name), [
    criticalExtension('2.5.29.19', derSequence(derTrue)), // Basic constraints: an authority.
    criticalExtension('2.5.29.15', derBits(Buffer.from([0x86]), 1)), // Key usage: signatures, certificates, revocation lists.
  ]);
}

/** A certificate that is good both for a server on loopback and for a client that is the user `name`. */
export function issueCertificate(
  authority: KeyPair,
  name: string,
  { groups = [], hosts = [] }: { groups?: string[]; hosts?: string[] } = {},
): KeyPair {
  const dnsNames = ['localhost', ...hosts].map((host) => derValue(0x82, Buffer.from(host)));
  const extensions = [
    criticalExtension('2.5.29.37', derSequence(derOid('1.3.6.1.5.5.7.3.1'), derOid('1.3.6.1.5.5.7.3.2'))), // Server and client.
    criticalExtension('2.5.29.17', derSequence(...dnsNames, derValue(0x87, Buffer.from([127, 0, 0, 1])))),
  ];
  return createCertificate(distinguishedName(name, groups), extensions, authority);
}

/** Elliptic keys, because RSA keys would take a good part of a second each. */
export function createPrivateKey(): string {
  return generateKey().privateKey;
}

function generateKey(): { publicKey: Buffer; privateKey: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return {
    publicKey: publicKey.export({ type: 'spki', format: 'der' }),
    privateKey: privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
  };
}

function createCertificate(subject: Buffer, extensions: Buffer[], authority?: KeyPair): KeyPair {
  const { publicKey, privateKey } = generateKey();
  const content = derSequence(
    derValue(0xa0, derInteger(Buffer.from([2]))),
    derInteger(randomBytes(16)),
    ECDSA_WITH_SHA256,
    authority ? distinguishedName(new X509Certificate(authority.cert).subject.replace('CN=', '')) : subject,
    derSequence(derTime(new Date(Date.now() - DAY)), derTime(new Date(Date.now() + 365 * DAY))),
    subject,
    publicKey,
    derValue(0xa3, derSequence(...extensions)),
  );
  const signature = sign('sha256', content, authority?.key ?? privateKey);
  return { cert: toPem('CERTIFICATE', derSequence(content, ECDSA_WITH_SHA256, derBits(signature))), key: privateKey };
}

function distinguishedName(name: string, groups: string[] = []): Buffer {
  const part = (oid: string, text: string) => derSet(derSequence(derOid(oid), derText(text)));
  return derSequence(...groups.map((group) => part('2.5.4.10', group)), part('2.5.4.3', name));
}

function criticalExtension(oid: string, value: Buffer): Buffer {
  return derExtension(oid, value, true);
}
