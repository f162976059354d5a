import { renameSync, rmSync, writeFileSync } from 'node:fs';

/** Writes a temporary file and renames it, so the file is never half written, even if the run is interrupted. */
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
