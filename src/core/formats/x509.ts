// Node can sign and parse certificates, but it cannot issue them.
import { createHash, createPublicKey, type KeyObject, randomBytes, sign, type X509Certificate } from 'node:crypto';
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
} from './der.js';

export interface CertificateRequest {
  /** As bytes, since a template may give a name that is not UTF-8. */
  commonName: Buffer;
  organizations?: string[];
  /** Each has 4 or 16 bytes. */
  addresses: Buffer[];
  hostNames: string[];
  notBefore: Date;
  notAfter: Date;
  isAuthority: boolean;
}

export interface Issuer {
  certificate: X509Certificate;
  key: KeyObject;
}

const OID = {
  commonName: '2.5.4.3',
  organization: '2.5.4.10',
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

/** The type of a key or, for an elliptic one, its curve. */
export function keyKindOf(key: KeyObject): string {
  return key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? '';
}

export function canSignCertificates(key: KeyObject): boolean {
  return keyKindOf(key) in SIGNATURES;
}

export function publicKeyInfo(key: KeyObject): Buffer {
  return createPublicKey(key).export({ format: 'der', type: 'spki' });
}

function signatureFor(key: KeyObject): { algorithm: Buffer; hash: string | null } {
  const kind = keyKindOf(key);
  const signature = SIGNATURES[kind];
  if (!signature) throw new TypeError(`a ${kind} key cannot sign a certificate`);
  const parameters = kind === 'rsa' ? [derValue(0x05)] : [];
  return { algorithm: derSequence(derOid(signature.oid), ...parameters), hash: signature.hash };
}

function distinguishedName({ commonName, organizations = [] }: CertificateRequest): Buffer {
  return derSequence(
    ...organizations.map((name) => nameAttribute(OID.organization, Buffer.from(name))),
    ...(commonName.length > 0 ? [nameAttribute(OID.commonName, commonName)] : []),
  );
}

/** As in Go, the text is a PrintableString if its characters allow that, and otherwise a UTF8String. */
function nameAttribute(oid: string, text: Buffer): Buffer {
  const isPrintableString = /^[A-Za-z\d '()+,\-./:=?]*$/.test(text.toString());
  return derSet(derSequence(derOid(oid), derValue(isPrintableString ? 0x13 : 0x0c, text)));
}

/** A certificate's subject and key ID. The subject is copied byte for byte, since that is how verifiers match it. */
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
    const keyId = createHash('sha256').update(publicKey).digest().subarray(0, 20);
    extensions.push(derExtension(OID.subjectKeyId, derOctets(keyId)));
  }
  if (authorityKeyId) extensions.push(derExtension(OID.authorityKeyId, derSequence(derValue(0x80, authorityKeyId))));
  const names = [
    ...request.hostNames.map((name) => derValue(0x82, Buffer.from(name))),
    ...request.addresses.map((address) => derValue(0x87, address)),
  ];
  if (names.length > 0) {
    extensions.push(
      derExtension(OID.alternativeNames, derSequence(Buffer.concat(names)), request.commonName.length === 0),
    );
  }
  return extensions;
}

/** A certificate in PEM with the fields and extensions that Go would give it; self-signed if there is no issuer. */
export function createCertificate(request: CertificateRequest, key: KeyObject, issuer?: Issuer): string {
  const signer = issuer?.key ?? key;
  const { algorithm, hash } = signatureFor(signer);
  const subject = distinguishedName(request);
  const parent = issuer ? identify(issuer.certificate) : { name: subject, keyId: undefined };
  const keyInfo = publicKeyInfo(key);
  const extensions = extensionsFor(request, keyInfo, parent.name.equals(subject) ? undefined : parent.keyId);
  const body = derSequence(
    derValue(VERSION_TAG, derInteger(Buffer.of(2))),
    derInteger(randomBytes(16)),
    algorithm,
    parent.name,
    derSequence(derTime(request.notBefore), derTime(request.notAfter)),
    subject,
    keyInfo,
    derValue(EXTENSIONS_TAG, derSequence(...extensions)),
  );
  return toPem('CERTIFICATE', derSequence(body, algorithm, derBits(sign(hash, body, signer))));
}
