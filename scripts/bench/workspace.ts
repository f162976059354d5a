import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathWithPrograms } from '../../test/support/programs.js';

const root = mkdtempSync(path.join(tmpdir(), 'keelson-bench-'));

/** What every measured command gets. */
export const environment = {
  PATH: pathWithPrograms(),
  // Node reads that file at each start, which takes longer than the rest of the start.
  NODE_EXTRA_CA_CERTS: undefined,
  HELMFILE_UPGRADE_NOTICE_DISABLED: '1',
};

export function freshFolder(files: Record<string, string> = {}): string {
  const folder = mkdtempSync(root + path.sep);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export function removeWorkspace(): void {
  rmSync(root, { recursive: true, force: true });
}
