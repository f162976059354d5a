// Which certificates are trusted. The rules are Go's, so that keelson reaches what kubectl and Helm reach.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import tls, { type SecureContext } from 'node:tls';
import { Memo } from '../core/memo.js';

/** Where distributions keep their bundle. The first that exists is used. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
  '/usr/local/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];
const PEM_CERTIFICATE = /-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[^-]+-----END \1-----/g;

export interface TlsOptions {
  /** Certificates as PEM. They are trusted in place of the system's authorities, unless it is empty. */
  ca?: Buffer;
  /** Trust the system's authorities as well as `ca`. */
  alsoSystem?: boolean;
  skipVerify?: boolean;
  /** The client's certificate and its key. */
  cert?: Buffer;
  key?: Buffer;
}

export function secureContextFor({ ca, alsoSystem, skipVerify, cert, key }: TlsOptions): SecureContext {
  const given = ca ? certificatesIn(ca) : [];
  if (ca?.length && given.length === 0) {
    throw Object.assign(new Error('the given certificate authority holds no certificate in PEM format'), {
      code: 'NO_PEM_CERTIFICATE',
    });
  }
  const system = skipVerify || (given.length > 0 && !alsoSystem) ? [] : systemAuthorities();
  // OpenSSL would otherwise follow each chain to a root, even past a trusted intermediate or leaf.
  return tls.createSecureContext({ ca: [...given, ...system], allowPartialTrustChain: true, cert, key });
}

const authoritiesByVariables = new Memo<string[]>();

function systemAuthorities(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  return authoritiesByVariables.get(JSON.stringify([SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS]), () => {
    const bundle = firstBundle(SSL_CERT_FILE ? [SSL_CERT_FILE] : BUNDLES);
    const inFolders = (SSL_CERT_DIR ? SSL_CERT_DIR.split(path.delimiter) : FOLDERS).flatMap(certificatesInFolder);
    const hasStore = process.platform === 'darwin' || process.platform === 'win32';
    // Small container images have no bundle, and the store of macOS or Windows may lack the public authorities.
    const builtIn = hasStore || bundle.length === 0 ? tls.rootCertificates : [];
    const extra = NODE_EXTRA_CA_CERTS ? certificatesInFile(NODE_EXTRA_CA_CERTS) : [];
    return [...new Set([...bundle, ...inFolders, ...(hasStore ? certificatesInStore() : []), ...builtIn, ...extra])];
  });
}

function firstBundle(files: string[]): string[] {
  for (const file of files) {
    const certificates = certificatesInFile(file);
    if (certificates.length > 0) return certificates;
  }
  return [];
}

/** Node can read the operating system's store from version 22.15 on. */
function certificatesInStore(): string[] {
  return (tls as { getCACertificates?(type: 'system'): string[] }).getCACertificates?.('system') ?? [];
}

function certificatesInFolder(folder: string): string[] {
  return ifReadable(() => readdirSync(folder)).flatMap((name) => certificatesInFile(path.join(folder, name)));
}

function certificatesInFile(file: string): string[] {
  return ifReadable(() => certificatesIn(readFileSync(file)));
}

/** Most of the places do not exist on any one system, and Go passes over those too. */
function ifReadable(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** Each certificate by itself, since Node drops all that follow a damaged one in the same text. */
function certificatesIn(pem: Buffer): string[] {
  return pem.toString('latin1').match(PEM_CERTIFICATE) ?? [];
}
