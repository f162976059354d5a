import { readdirSync } from 'node:fs';
import path from 'node:path';
import { compileGlob } from '../../core/formats/glob.js';
import { isFolder, pathExists } from '../../core/system/folders.js';
import { noteContent } from '../../core/system/inputs.js';

const WILDCARD = /[*?[]/;

/** The files and folders that a pattern names, absolute and sorted. As in Go, a wildcard never crosses a separator. */
export function matchPaths(pattern: string, folder: string): string[] {
  const literal = path.resolve(folder, pattern);
  if (pathExists(literal)) return [literal];
  if (!WILDCARD.test(pattern)) return [];

  const { root } = path.parse(pattern);
  let found = [root || folder];
  for (const segment of path.normalize(pattern).slice(root.length).split(path.sep)) {
    const matches = WILDCARD.test(segment) ? compileGlob(segment, 'path') : undefined;
    found = found.filter(isFolder).flatMap((parent) => {
      if (matches) noteContent(parent);
      const names = matches ? readdirSync(parent).filter((name) => matches(name)) : [segment];
      return names.map((name) => path.join(parent, name));
    });
  }
  return found.filter((file) => pathExists(file)).sort();
}
