import { generateKeyPairSync, type KeyObject, createPrivateKey as parsePrivateKey, X509Certificate } from 'node:crypto';
import { type CertificateRequest, createCertificate } from '../core/formats/x509.js';

/** A certificate and its private key, both as PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

type Subject = Omit<CertificateRequest, 'notBefore' | 'notAfter'>;

const DAY = 24 * 60 * 60 * 1000;

export function createAuthority(name: string): KeyPair {
  return createKeyPair({ commonName: Buffer.from(name), hostNames: [], addresses: [], isAuthority: true });
}

/** A certificate that is good both for a server on loopback and for a client that is the user `name`. */
export function issueCertificate(
  authority: KeyPair,
  name: string,
  { groups = [], hosts = [] }: { groups?: string[]; hosts?: string[] } = {},
): KeyPair {
  const subject = {
    commonName: Buffer.from(name),
    // Kubernetes takes a user's groups from the organizations in the certificate.
    organizations: groups,
    hostNames: ['localhost', ...hosts],
    addresses: [Buffer.of(127, 0, 0, 1)],
    isAuthority: false,
  };
  return createKeyPair(subject, authority);
}

export function createPrivateKey(): string {
  return formatKey(generateKey());
}

function createKeyPair(subject: Subject, authority?: KeyPair): KeyPair {
  const key = generateKey();
  const issuer = authority && { certificate: new X509Certificate(authority.cert), key: parsePrivateKey(authority.key) };
  const validity = { notBefore: new Date(Date.now() - DAY), notAfter: new Date(Date.now() + 365 * DAY) };
  return { cert: createCertificate({ ...subject, ...validity }, key, issuer), key: formatKey(key) };
}

/** An elliptic key, because an RSA key would take a good part of a second. */
function generateKey(): KeyObject {
  return generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
}

function formatKey(key: KeyObject): string {
  return key.export({ type: 'sec1', format: 'pem' }).toString();
}
