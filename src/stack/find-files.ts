import { existsSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError } from '../core/errors.js';
import { isFolder } from '../core/system/folders.js';

/**
 * The files that a folder or a glob stands for, sorted, or `undefined` for the path of a single file. Finding none is
 * an error, since a release that came out empty would delete all that its last revision had.
 */
export async function findFiles(
  address: string,
  patternInFolder: string,
): Promise<{ folder: string; names: string[] } | undefined> {
  // The part that exists is never read as a pattern, so a project may lie in a folder such as `app [old]`.
  let folder = address;
  while (!existsSync(folder) && path.dirname(folder) !== folder) folder = path.dirname(folder);
  if (!isFolder(folder)) return undefined;
  const pattern = path.relative(folder, address).replaceAll(path.sep, '/');
  const { glob, isDynamicPattern } = await import('tinyglobby');
  if (pattern !== '' && !isDynamicPattern(pattern)) return undefined;

  const names = await glob(pattern || patternInFolder, { cwd: folder, expandDirectories: false });
  if (names.length > 0) return { folder, names: names.sort() };
  throw new KeelsonError('file-not-found', `no file matches ${pattern || patternInFolder} in ${folder}`, {
    hint: 'correct the path, or remove it from `files`',
  });
}
