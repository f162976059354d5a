import { renameSync, rmSync, writeFileSync } from 'node:fs';

/** Writes beside the file and renames, so that neither a reader, a second writer nor a cut run leaves half a file. */
export function writeAtomically(file: string, content: string | Uint8Array, { mode = 0o666 } = {}): void {
  const draft = `${file}.${crypto.randomUUID().slice(0, 8)}.tmp`;
  try {
    writeFileSync(draft, content, { flag: 'wx', mode });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
