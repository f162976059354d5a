import path from 'node:path';
import { attempt, KeelsonError } from '../../core/errors.js';
import { sha256 } from '../../core/sha256.js';
import { readBytes } from '../../core/system/text-file.js';

const PACKAGE_FOLDER = /^.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/;

/** A digest for each file of a package that Node has loaded. It belongs to the process, as Node's copy does. */
const loaded = new Map<string, string>();

/** Whether a file is part of an installed package. A workspace package is not, since its real path lies elsewhere. */
export function isInstalled(file: string, stackFolder: string): boolean {
  return path.relative(stackFolder, file).split(path.sep).includes('node_modules');
}

/** Node cannot load a package a second time. So after an upgrade, a stack would get new files with the old package. */
export function checkPackageUnchanged(file: string): void {
  // jiti compiles and runs TypeScript for each load.
  if (/\.[cm]?tsx?$/.test(file)) return;
  const folder = PACKAGE_FOLDER.exec(file)?.[0] ?? path.dirname(file);
  const digest = [file, path.join(folder, 'package.json')]
    .map((part) => attempt(() => sha256(readBytes(part, 'module'))))
    .join();
  if (!loaded.has(file)) loaded.set(file, digest);
  if (loaded.get(file) === digest) return;
  throw new KeelsonError('stack-failed', `the package in ${folder} has changed since this process imported it`, {
    hint: 'restart the program, since Node loads an installed package only once',
  });
}
