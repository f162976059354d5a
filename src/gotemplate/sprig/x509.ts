import type { KeyObject, X509Certificate } from 'node:crypto';
import {
  derBits,
  derContent,
  derExtension,
  derInteger,
  derOctets,
  derOid,
  derParts,
  derSequence,
  derSet,
  derTime,
  derTrue,
  derValue,
  toPem,
} from '../../core/formats/der.js';
import { type ByteString, toBuffer } from '../bytes.js';
import { CallError } from '../errors.js';
import { publicKeyInfo } from './keys.js';
import { nodeCrypto } from './libraries.js';

export interface CertificateRequest {
  commonName: ByteString;
  addresses: Buffer[];
  hostNames: ByteString[];
  days: number;
  isAuthority: boolean;
}

export interface Issuer {
  certificate: X509Certificate;
  key: KeyObject;
}

const OID = {
  commonName: '2.5.4.3',
  subjectKeyId: '2.5.29.14',
  keyUsage: '2.5.29.15',
  alternativeNames: '2.5.29.17',
  basicConstraints: '2.5.29.19',
  authorityKeyId: '2.5.29.35',
  extendedKeyUsage: '2.5.29.37',
  serverAuth: '1.3.6.1.5.5.7.3.1',
  clientAuth: '1.3.6.1.5.5.7.3.2',
};

/** By the type of the signing key or, for an elliptic one, its curve. */
const SIGNATURES: Record<string, { oid: string; hash: string | null }> = {
  rsa: { oid: '1.2.840.113549.1.1.11', hash: 'sha256' },
  secp224r1: { oid: '1.2.840.10045.4.3.2', hash: 'sha256' },
  prime256v1: { oid: '1.2.840.10045.4.3.2', hash: 'sha256' },
  secp384r1: { oid: '1.2.840.10045.4.3.3', hash: 'sha384' },
  secp521r1: { oid: '1.2.840.10045.4.3.4', hash: 'sha512' },
  ed25519: { oid: '1.3.101.112', hash: null },
};

const VERSION_TAG = 0xa0;
const EXTENSIONS_TAG = 0xa3;

function signatureFor(key: KeyObject): { algorithm: Buffer; hash: string | null } {
  const kind = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? '';
  const signature = SIGNATURES[kind];
  if (!signature) throw new CallError(`a certificate cannot use a ${kind} key`, 'use an rsa, ecdsa or ed25519 key');
  const parameters = kind === 'rsa' ? [derValue(0x05)] : [];
  return { algorithm: derSequence(derOid(signature.oid), ...parameters), hash: signature.hash };
}

function distinguishedName(commonName: ByteString): Buffer {
  if (commonName === '') return derSequence();
  const isPrintableString = /^[A-Za-z\d '()+,\-./:=?]*$/.test(commonName);
  const text = derValue(isPrintableString ? 0x13 : 0x0c, toBuffer(commonName));
  return derSequence(derSet(derSequence(derOid(OID.commonName), text)));
}

/** The name is copied byte for byte, since that is how verifiers match it. */
function identify(certificate: X509Certificate): { name: Buffer; keyId: Buffer | undefined } {
  const fields = derParts(derParts(certificate.raw)[0]).filter((field) => field[0] !== VERSION_TAG);
  const [extensions] = derParts(fields.find((field) => field[0] === EXTENSIONS_TAG));
  const found = derParts(extensions)
    .map(derParts)
    .find(([oid]) => oid?.equals(derOid(OID.subjectKeyId)));
  return { name: fields[4] ?? derSequence(), keyId: found && derContent(derContent(found.at(-1))) };
}

function extensionsFor(request: CertificateRequest, keyInfo: Buffer, authorityKeyId: Buffer | undefined): Buffer[] {
  const { isAuthority } = request;
  const extensions = [
    // Signing and key encipherment, and for an authority the signing of certificates.
    derExtension(OID.keyUsage, isAuthority ? derBits(Buffer.of(0xa4), 2) : derBits(Buffer.of(0xa0), 5), true),
    derExtension(OID.extendedKeyUsage, derSequence(derOid(OID.serverAuth), derOid(OID.clientAuth))),
    derExtension(OID.basicConstraints, isAuthority ? derSequence(derTrue) : derSequence(), true),
  ];
  if (isAuthority) {
    const publicKey = derContent(derParts(keyInfo)[1]).subarray(1);
    const keyId = nodeCrypto().createHash('sha256').update(publicKey).digest().subarray(0, 20);
    extensions.push(derExtension(OID.subjectKeyId, derOctets(keyId)));
  }
  if (authorityKeyId) extensions.push(derExtension(OID.authorityKeyId, derSequence(derValue(0x80, authorityKeyId))));
  const names = [
    ...request.hostNames.map((name) => derValue(0x82, toBuffer(name))),
    ...request.addresses.map((address) => derValue(0x87, address)),
  ];
  if (names.length > 0) {
    extensions.push(derExtension(OID.alternativeNames, derSequence(Buffer.concat(names)), request.commonName === ''));
  }
  return extensions;
}

/** A certificate in PEM with the fields and extensions that Go would give it; self-signed if there is no issuer. */
export function issueCertificate(request: CertificateRequest, key: KeyObject, issuer?: Issuer): string {
  signatureFor(key);
  const signer = issuer?.key ?? key;
  const { algorithm, hash } = signatureFor(signer);
  const subject = distinguishedName(request.commonName);
  const parent = issuer ? identify(issuer.certificate) : { name: subject, keyId: undefined };
  const keyInfo = publicKeyInfo(key);
  const start = Date.now();
  // Go's durations wrap around after 292 years.
  const lifetime = Number(BigInt.asIntN(64, BigInt(request.days) * 86_400_000_000_000n) / 1_000_000n);
  const extensions = extensionsFor(request, keyInfo, parent.name.equals(subject) ? undefined : parent.keyId);
  const body = derSequence(
    derValue(VERSION_TAG, derInteger(Buffer.of(2))),
    derInteger(nodeCrypto().randomBytes(16)),
    algorithm,
    parent.name,
    derSequence(derTime(new Date(start)), derTime(new Date(start + lifetime))),
    subject,
    keyInfo,
    derValue(EXTENSIONS_TAG, derSequence(...extensions)),
  );
  return toPem('CERTIFICATE', derSequence(body, algorithm, derBits(nodeCrypto().sign(hash, body, signer))));
}

export function parseCertificate(pem: string): X509Certificate {
  try {
    return new (nodeCrypto().X509Certificate)(pem);
  } catch {
    throw new CallError('cannot read the certificate', 'give a certificate in PEM format');
  }
}
