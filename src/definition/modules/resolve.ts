import { realpathSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isFolder, pathExists } from '../../core/system/folders.js';

export const SCRIPT_EXTENSIONS = ['.js', '.mjs', '.cjs', '.ts', '.tsx', '.mts', '.cts'];

/**
 * The file that an import names by its path; `undefined` for a package, or if there is no such file.
 * Node's resolver is not asked, since it remembers its answers, also after a file was renamed or a link was changed.
 */
export function resolveByPath(specifier: string, importer: string): string | undefined {
  const isUrl = specifier.startsWith('file:');
  if (!isUrl && !path.isAbsolute(specifier) && !/^\.\.?([/\\]|$)/.test(specifier)) return undefined;
  const literal = isUrl ? fileURLToPath(specifier) : path.resolve(path.dirname(importer), specifier);
  const withExtensions = (base: string) => [...SCRIPT_EXTENSIONS, '.json'].map((extension) => base + extension);
  const candidates = [
    literal,
    ...withExtensions(literal),
    ...withExtensions(path.join(literal, 'index')),
    // TypeScript names a module by the file that it would be compiled to.
    literal.replace(/\.([cm]?)js(x?)$/, '.$1ts$2'),
    // An import is a URL, so it may have a query.
    ...(isUrl || !specifier.includes('?') ? [] : [fileURLToPath(new URL(specifier, pathToFileURL(importer)))]),
  ];
  const found = candidates.find((candidate) => pathExists(candidate) && !isFolder(candidate));
  return found && realpathSync(found);
}
