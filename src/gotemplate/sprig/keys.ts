import type { KeyObject } from 'node:crypto';
import { derContent, derInteger, derParts, derSequence, toPem } from '../../core/formats/der.js';
import { publicKeyInfo } from '../../core/formats/x509.js';
import { CallError } from '../errors.js';
import { nodeCrypto } from './libraries.js';
import { newRsaKey } from './rsa.js';

const MAKERS = new Map<string, () => KeyObject>([
  ['', () => newRsaKey(4096)],
  ['rsa', () => newRsaKey(4096)],
  ['dsa', () => nodeCrypto().generateKeyPairSync('dsa', { modulusLength: 2048, divisorLength: 256 }).privateKey],
  ['ecdsa', () => nodeCrypto().generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey],
  ['ed25519', () => nodeCrypto().generateKeyPairSync('ed25519').privateKey],
]);

export function keyMaker(type: string): (() => KeyObject) | undefined {
  return MAKERS.get(type);
}

/** Each kind of key in the format that Sprig writes it in. */
export function formatKey(key: KeyObject): string {
  const kind = key.asymmetricKeyType;
  if (kind === 'dsa') return formatDsaKey(key);
  return key.export({ format: 'pem', type: kind === 'rsa' ? 'pkcs1' : kind === 'ec' ? 'sec1' : 'pkcs8' }).toString();
}

/** Node cannot write OpenSSL's traditional format, so its five numbers are taken from the formats that it can. */
function formatDsaKey(key: KeyObject): string {
  const [, algorithm, secret] = derParts(key.export({ format: 'der', type: 'pkcs8' }));
  const [, parameters] = derParts(algorithm);
  const [, publicBits] = derParts(publicKeyInfo(key));
  const numbers = [...derParts(parameters), derContent(publicBits).subarray(1), derContent(secret)];
  return toPem('DSA PRIVATE KEY', derSequence(derInteger(Buffer.of(0)), ...numbers));
}

export function parseKey(pem: string): KeyObject {
  try {
    // With an empty passphrase, an encrypted key fails. With no passphrase, OpenSSL could prompt for one.
    return nodeCrypto().createPrivateKey({ key: pem, passphrase: '' });
  } catch {
    throw new CallError('cannot read the private key', 'give an unencrypted key in PEM format');
  }
}
