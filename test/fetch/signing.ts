import { readFileSync } from 'node:fs';
import path from 'node:path';
import { programs } from '../support/programs.js';
import { tempFolder } from '../support/temp.js';
import { exec } from './harness.js';

interface KeyOptions {
  algorithm?: string;
  /** Also export the key as it is once it has been revoked, or once it has expired. */
  thenMake?: 'revoked' | 'expired';
}

/** A new key, with a keyring of its public part and a way to sign charts with it. */
export async function createSigner(name: string, { algorithm = 'rsa2048', thenMake }: KeyOptions = {}) {
  const home = tempFolder();
  const file = (fileName: string) => path.join(home, fileName);
  const gpg = (...args: string[]) =>
    exec(programs.gpg, ['--homedir', home, '--batch', '--pinentry-mode=loopback', '--passphrase=', ...args]);
  try {
    await gpg('--faked-system-time=20200101T000000', '--quick-generate-key', name, algorithm, 'sign', 'never');
    await gpg('--output', file('secret.gpg'), '--export-secret-keys');
    await gpg('--output', file('public.gpg'), '--export');
    const fingerprint = String(/^fpr:+(\w+)/m.exec((await gpg('--with-colons', '--list-keys')).stdout)?.[1]);
    if (thenMake === 'expired')
      await gpg('--faked-system-time=20200102T000000', '--quick-set-expire', fingerprint, '1d');
    if (thenMake === 'revoked') {
      // GnuPG puts a colon before the certificate, so that it is not imported by accident.
      const certificate = readFileSync(file(`openpgp-revocs.d/${fingerprint}.rev`), 'utf8').replace(':-----', '-----');
      await gpg('--import', path.join(tempFolder({ certificate }), 'certificate'));
    }
    await gpg('--output', file('later.gpg'), '--export');
  } finally {
    await exec(programs.gpgconf, ['--homedir', home, '--kill', 'gpg-agent']);
  }
  return {
    keyring: file('public.gpg'),
    laterKeyring: file('later.gpg'),
    keybox: file('pubring.kbx'),
    secretKeyring: file('secret.gpg'),
    /** Gives a new folder with the chart's archive and its provenance file. */
    async sign(chartFolder: string, helm = programs.helm4): Promise<string> {
      const destination = tempFolder();
      const signing = ['--sign', '--key', name, '--keyring', file('secret.gpg')];
      await exec(helm, ['package', chartFolder, '--destination', destination, ...signing]);
      return destination;
    },
  };
}
