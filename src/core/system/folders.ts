import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Location } from '../problem.js';
import { noteExistence } from './inputs.js';

export function pathExists(location: string): boolean {
  noteExistence(location);
  return existsSync(location);
}

export function isFolder(location: string): boolean {
  return pathExists(location) && statSync(location).isDirectory();
}

/** Whether `location` is `folder` itself or is inside it. Symbolic links are not followed. */
export function isWithin(folder: string, location: string): boolean {
  const way = path.relative(folder, location);
  return way.split(path.sep)[0] !== '..' && !path.isAbsolute(way);
}

/** All files in and below a folder. Each real folder is read once, so a cycle of symbolic links does no harm. */
export function filesBelow(folder: string, seen = new Set<string>()): string[] {
  const real = realpathSync(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  return readdirSync(folder)
    .map((name) => path.join(folder, name))
    .flatMap((entry) => (isFolder(entry) ? filesBelow(entry, seen) : entry));
}

/**
 * Makes the file of a location relative if it is below `cwd`. That is easier to read, and the same on every machine.
 */
export function localise<T extends Location>(place: T, cwd: string): T {
  if (place.file === undefined || !path.isAbsolute(place.file) || !isWithin(cwd, place.file)) return place;
  return { ...place, file: path.relative(cwd, place.file).split(path.sep).join('/') || '.' };
}
