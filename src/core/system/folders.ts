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

/** Whether a path is a folder or lies in it. Links are not followed. */
export function isWithin(folder: string, location: string): boolean {
  const way = path.relative(folder, location);
  return way.split(path.sep)[0] !== '..' && !path.isAbsolute(way);
}

/** The files in and below a folder. One that links lead to again is read once, so that a circle of links ends. */
export function filesBelow(folder: string, seen = new Set<string>()): string[] {
  const real = realpathSync(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  return readdirSync(folder)
    .map((name) => path.join(folder, name))
    .flatMap((entry) => (isFolder(entry) ? filesBelow(entry, seen) : entry));
}

/** A place as people want to read it, and as it reads the same on every machine: relative where it lies below `cwd`. */
export function localise<T extends Location>(place: T, cwd: string): T {
  if (place.file === undefined || !path.isAbsolute(place.file) || !isWithin(cwd, place.file)) return place;
  return { ...place, file: path.relative(cwd, place.file).split(path.sep).join('/') || '.' };
}
