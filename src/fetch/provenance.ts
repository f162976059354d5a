import { homedir } from 'node:os';
import path from 'node:path';
import { getOwn, objectAt } from '../core/data/json.js';
import { attempt, KeelsonError } from '../core/errors.js';
import { isFolder, pathExists } from '../core/system/folders.js';
import { readBytes } from '../core/system/text-file.js';
import { parseYaml } from '../yaml/index.js';
import { digestOf } from './digest.js';
import { checkSignature, type SignatureCheck } from './signature.js';

/** A provenance file, and the name by which it must list the chart's archive. */
export interface Provenance {
  archiveName: string;
  content: Buffer;
}

export interface Verification {
  /** The chart, as a message may show it. */
  subject: string;
  /** Default: Helm's. */
  keyring?: string;
  signal?: AbortSignal;
}

const ASK_PUBLISHER = 'do not deploy it, and tell its publisher';
export const NO_PROVENANCE_HINT = 'have it signed with `helm package --sign`, or do not set verify for this chart';

export function notVerified(subject: string, fault: string, hint: string): KeelsonError {
  return new KeelsonError('not-verified', `cannot verify ${subject}: ${fault}`, { hint });
}

export function folderNotVerified(subject: string): KeelsonError {
  const hint = 'name an archive that `helm package --sign` made, or do not set verify for this release';
  return notVerified(subject, 'it is a folder, and only an archive can be signed', hint);
}

/** Verifies an archive on disk with the provenance file beside it. */
export async function verifyLocalChart(location: string, verification: Verification): Promise<void> {
  const { subject } = verification;
  if (isFolder(location)) throw folderNotVerified(subject);
  const archiveName = path.basename(location);
  const file = `${location}.prov`;
  if (!pathExists(file)) throw notVerified(subject, `there is no ${archiveName}.prov beside it`, NO_PROVENANCE_HINT);
  const provenance = { archiveName, content: readBytes(file, 'provenance file') };
  await checkProvenance(provenance, digestOf(readBytes(location, 'chart')), verification);
}

/** As `helm verify`: a key of the keyring must have signed a text that lists this archive with this digest. */
export async function checkProvenance(provenance: Provenance, digest: string, verification: Verification) {
  const { archiveName, content } = provenance;
  const { subject, signal } = verification;
  const keyring = verification.keyring ?? defaultKeyring();
  const check = await checkSignature(content, readKeyring(keyring, subject), signal);
  if (!check.isGood) throw notVerified(subject, ...explain(check, keyring));

  // The chart's metadata comes first, and the digests are a second YAML document.
  const digests = attempt(() => parseYaml(check.text.split('\n...\n')[1] ?? ''));
  const signed = getOwn(objectAt(digests, 'files') ?? {}, archiveName);
  if (signed === undefined) {
    const hint = 'an archive must keep the name under which it was signed';
    throw notVerified(subject, `its provenance file does not list ${archiveName}`, hint);
  }
  if (signed !== digest)
    throw notVerified(subject, `it has the digest ${digest}, but ${signed} was signed`, ASK_PUBLISHER);
}

function defaultKeyring(): string {
  return path.resolve(process.env.GNUPGHOME ?? path.join(homedir(), '.gnupg'), 'pubring.gpg');
}

function readKeyring(file: string, subject: string): Buffer {
  if (!pathExists(file)) {
    const hint = 'name a keyring, which `gpg --export KEY > FILE` makes';
    throw notVerified(subject, `the keyring ${file} does not exist`, hint);
  }
  const keyring = readBytes(file, 'keyring');
  if (!keyring.includes('-----BEGIN PGP ')) return keyring;
  throw notVerified(subject, `the keyring ${file} is text, not binary`, 'convert it with `gpg --dearmor`');
}

function explain({ reason, detail }: SignatureCheck & { isGood: false }, keyring: string): [string, string] {
  switch (reason) {
    case 'unsigned':
      return ['its provenance file holds no signature', NO_PROVENANCE_HINT];
    case 'forged':
      return ['its provenance file was changed after it was signed', ASK_PUBLISHER];
    case 'unknown-key':
      return [`it is signed by the key ${detail}, which is not in ${keyring}`, 'if you trust that key, add it there'];
    case 'expired':
      return [`its signature or the key ${detail} has expired`, "get the publisher's current key, or a newer chart"];
    case 'revoked':
      return [`it is signed by the key ${detail}, which was revoked`, ASK_PUBLISHER];
    case 'other':
      return [
        `its signature cannot be checked: ${detail}`,
        `check the provenance file, and that ${keyring} holds only public keys`,
      ];
  }
}
