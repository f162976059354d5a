import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { tryProgram } from '../core/system/program.js';
import { inTempFolder } from '../core/system/temp-folder.js';

export type SignatureCheck =
  | { isGood: true; text: string }
  | { isGood: false; reason: 'unsigned' | 'forged' | 'unknown-key' | 'expired' | 'revoked' | 'other'; detail?: string };

/** A signed text and the Base64 of its signature. Each may follow headers, which end with an empty line. */
const SIGNED_TEXT = new RegExp(
  '(?:^|\\n)-----BEGIN PGP SIGNED MESSAGE-----\\n(?:Hash:.*\\n)*\\n([^]*?)\\n' +
    '-----BEGIN PGP SIGNATURE-----\\n(?:.+\\n)*\\n([^=-]+)',
);

/** gpgv's status words. It exits with 0 for some of these, so the exit code alone does not tell. */
const FAULTS = [
  ['BADSIG', 'forged'],
  ['NO_PUBKEY', 'unknown-key'],
  ['REVKEYSIG', 'revoked'],
  ['EXPKEYSIG', 'expired'],
  ['EXPSIG', 'expired'],
] as const;

/**
 * Checks an OpenPGP cleartext signature with gpgv. The text is handed over apart from its signature, so that what we
 * go on to read is exactly what was checked, whatever else the file holds.
 */
export async function checkSignature(file: Buffer, keyring: Buffer, signal?: AbortSignal): Promise<SignatureCheck> {
  // In Latin-1 a character is a byte. A signature covers neither the blanks that end a line nor the escapes of dashes.
  const lines = file.toString('latin1').replace(/(?<![ \t\r])[ \t\r]+(?=\n)/g, '');
  const [, escaped, signature] = SIGNED_TEXT.exec(lines) ?? [];
  if (escaped === undefined || signature === undefined) return { isGood: false, reason: 'unsigned' };
  const text = Buffer.from(escaped.replace(/(^|\n)- /g, '$1'), 'latin1');

  const { exitCode, stdout, stderr } = await inTempFolder(async (cwd) => {
    const files = { 'keyring.gpg': keyring, signature: Buffer.from(signature, 'base64'), text };
    for (const [name, content] of Object.entries(files)) await writeFile(path.join(cwd, name), content);
    const args = ['--homedir', '.', '--keyring', './keyring.gpg', '--status-fd', '1', 'signature', 'text'];
    return tryProgram('gpgv', args, { cwd, signal, installHint: 'install GnuPG, whose gpgv checks signatures' });
  });
  const statusOf = (word: string) => new RegExp(`^\\[GNUPG:\\] ${word} (\\w+)`, 'm').exec(stdout)?.[1];
  for (const [word, reason] of FAULTS) if (statusOf(word)) return { isGood: false, reason, detail: statusOf(word) };
  if (exitCode === 0 && statusOf('GOODSIG') && statusOf('VALIDSIG')) return { isGood: true, text: text.toString() };
  return { isGood: false, reason: 'other', detail: stderr.trim() };
}
