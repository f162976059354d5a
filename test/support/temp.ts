import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** File contents by relative path. */
export type FileTree = Record<string, string | Uint8Array>;

/** A new folder holding `files`. It is removed when the test run ends. */
export function tempFolder(files: FileTree = {}): string {
  const folder = realpathSync(mkdtempSync(path.join(process.env.KEELSON_TEST_TEMP ?? tmpdir(), 'keelson-')));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: FileTree): void {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}

/** The path of a new file, alone in its folder. */
export function tempFile(name: string, content: string | Uint8Array): string {
  return path.join(tempFolder({ [name]: content }), name);
}
