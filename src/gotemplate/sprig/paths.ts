import { posix } from 'node:path';
import type { ByteString } from '../bytes.js';
import { type FunctionTable, fn } from '../functions.js';

function cleanPath(path: ByteString): ByteString {
  const normal = posix.normalize(path);
  return normal.length > 1 && normal.endsWith('/') ? normal.slice(0, -1) : normal;
}

const base = fn(['string'], (path) => (path === '' ? '.' : posix.basename(path) || '/'));
const dir = fn(['string'], (path) => cleanPath(path.slice(0, path.lastIndexOf('/') + 1)));
const clean = fn(['string'], cleanPath);
const ext = fn(['string'], (path) => {
  const dot = path.lastIndexOf('.');
  return dot > path.lastIndexOf('/') ? path.slice(dot) : '';
});
const isAbs = fn(['string'], (path) => path.startsWith('/'));

/** The `os` variants use slashes on every system, so that a render does not depend on where it runs. */
export const pathFunctions: FunctionTable = {
  ...{ base, dir, clean, ext, isAbs },
  ...{ osBase: base, osDir: dir, osClean: clean, osExt: ext, osIsAbs: isAbs },
};
