import type { KeyObject, X509Certificate } from 'node:crypto';
import { stringAt } from '../../core/data/json.js';
import {
  type CertificateRequest,
  canSignCertificates,
  createCertificate,
  type Issuer,
  keyKindOf,
} from '../../core/formats/x509.js';
import { wrongType } from '../arguments.js';
import { type ByteString, isAscii, toBuffer, toText } from '../bytes.js';
import { CallError } from '../errors.js';
import { show } from '../format.js';
import { type CallContext, type FunctionTable, fn } from '../functions.js';
import { type GoList, type GoType, Struct, type Value } from '../values.js';
import { decodeBase64 } from './encodings.js';
import { generate, generateText } from './generate.js';
import { parseAddress } from './ip-address.js';
import { formatKey, keyMaker, parseKey } from './keys.js';
import { nodeCrypto } from './libraries.js';
import { newRsaKey } from './rsa.js';

const CERTIFICATE: GoType = { name: 'sprig.certificate' };
const HOST = ['string', 'list', 'list', 'int'] as const;

interface CertificateCall {
  name: string;
  args: Value[];
  request: CertificateRequest;
  authority?: Struct;
  keyPem?: ByteString;
}

function authorityRequest(commonName: ByteString, days: number): CertificateRequest {
  return { commonName: toBuffer(commonName), addresses: [], hostNames: [], ...validityOf(days), isAuthority: true };
}

function validityOf(days: number): { notBefore: Date; notAfter: Date } {
  const now = Date.now();
  // Go's durations wrap around after 292 years.
  const lifetime = Number(BigInt.asIntN(64, BigInt(days) * 86_400_000_000_000n) / 1_000_000n);
  return { notBefore: new Date(now), notAfter: new Date(now + lifetime) };
}

function hostRequest(commonName: ByteString, ips: GoList, names: GoList, days: number): CertificateRequest {
  const refuse = (what: string, value: Value): never => {
    throw new CallError(`not a valid ${what}: ${toText(show(value))}`);
  };
  const addresses = ips.map(
    (ip) => (typeof ip === 'string' ? parseAddress(ip) : undefined) ?? refuse('IP address', ip),
  );
  const hostNames = names.map((name) => (typeof name === 'string' && isAscii(name) ? name : refuse('DNS name', name)));
  return { commonName: toBuffer(commonName), addresses, hostNames, ...validityOf(days), isAuthority: false };
}

function checkAuthority(value: Value): Struct {
  if (value instanceof Struct && value.goType === CERTIFICATE) return value;
  throw wrongType(CERTIFICATE.name, value);
}

function parseCertificate(pem: string): X509Certificate {
  try {
    return new (nodeCrypto().X509Certificate)(pem);
  } catch {
    throw new CallError('cannot read the certificate', 'give a certificate in PEM format');
  }
}

function parseSigningKey(pem: string): KeyObject {
  const key = parseKey(pem);
  if (canSignCertificates(key)) return key;
  throw new CallError(`a certificate cannot use a ${keyKindOf(key)} key`, 'use an rsa, ecdsa or ed25519 key');
}

function issuerOf({ fields }: Struct): Issuer {
  const certificate = parseCertificate(String(fields.get('Cert')));
  const key = parseSigningKey(String(fields.get('Key')));
  if (!certificate.checkPrivateKey(key)) throw new CallError("the authority's key does not belong to its certificate");
  return { certificate, key };
}

function issue({ name, args, request, authority, keyPem }: CertificateCall, context: CallContext): Struct {
  const fresh = () => {
    const issuer = authority && issuerOf(authority);
    const key = keyPem === undefined ? newRsaKey(2048) : parseSigningKey(keyPem);
    return { Cert: createCertificate(request, key, issuer), Key: formatKey(key) };
  };
  return generate(context, { name, args, fresh }, (answer) => {
    const [Cert, Key] = [stringAt(answer, 'Cert'), stringAt(answer, 'Key')];
    return Cert === undefined || Key === undefined ? undefined : new Struct(CERTIFICATE, { Cert, Key });
  });
}

export const certificateFunctions: FunctionTable = {
  genPrivateKey: fn(['string'], (type, context) => {
    const make = keyMaker(type);
    if (!make) return `Unknown type ${type}`;
    return generateText(context, { name: 'genPrivateKey', args: [type], fresh: () => formatKey(make()) });
  }),
  buildCustomCert: fn(['string', 'string'], (certificate, key) => {
    const fields = { Cert: decodeBase64(certificate), Key: decodeBase64(key) };
    parseCertificate(fields.Cert);
    parseKey(fields.Key);
    return new Struct(CERTIFICATE, fields);
  }),
  genCA: fn(['string', 'int'], (subject, days, context) => {
    return issue({ name: 'genCA', args: [subject, days], request: authorityRequest(subject, days) }, context);
  }),
  genCAWithKey: fn(['string', 'int', 'string'], (subject, days, keyPem, context) => {
    const request = authorityRequest(subject, days);
    return issue({ name: 'genCAWithKey', args: [subject, days, keyPem], request, keyPem }, context);
  }),
  genSelfSignedCert: fn(HOST, (subject, ips, names, days, context) => {
    const request = hostRequest(subject, ips, names, days);
    return issue({ name: 'genSelfSignedCert', args: [subject, ips, names, days], request }, context);
  }),
  genSelfSignedCertWithKey: fn([...HOST, 'string'], (subject, ips, names, days, keyPem, context) => {
    const request = hostRequest(subject, ips, names, days);
    const args = [subject, ips, names, days, keyPem];
    return issue({ name: 'genSelfSignedCertWithKey', args, request, keyPem }, context);
  }),
  genSignedCert: fn([...HOST, 'any'], (subject, ips, names, days, signer, context) => {
    const request = hostRequest(subject, ips, names, days);
    const args = [subject, ips, names, days, signer];
    return issue({ name: 'genSignedCert', args, request, authority: checkAuthority(signer) }, context);
  }),
  genSignedCertWithKey: fn([...HOST, 'any', 'string'], (subject, ips, names, days, signer, keyPem, context) => {
    const request = hostRequest(subject, ips, names, days);
    const args = [subject, ips, names, days, signer, keyPem];
    return issue({ name: 'genSignedCertWithKey', args, request, authority: checkAuthority(signer), keyPem }, context);
  }),
};
