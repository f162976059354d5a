import { statSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import { cloneJson, stringAt } from '../../core/json.js';
import type { KubeObject } from '../../core/object.js';
import { decodeText, readTextFile } from '../../core/text-file.js';
import { displayAddress, isGitAddress, isRemote, localPathOf, reportCredentials } from '../../stack/addresses.js';
import type { ManifestsSource } from '../../stack/model.js';
import { decryptSops } from '../../stack/sops.js';
import { parseObjects } from '../../yaml/manifest.js';
import type { SourceOptions } from './index.js';

export async function renderManifests(source: ManifestsSource, options: SourceOptions): Promise<KubeObject[]> {
  for (const address of source.files) if (isRemote(address)) reportCredentials(address, options.secrets);
  const expanded = await Promise.all(source.files.map((address) => expand(address, options)));
  // A file that both a folder and a glob reach is still one file.
  const read = await Promise.all([...new Set(expanded.flat())].map((file) => readObjects(file, options)));
  return [...read.flat(), ...source.objects.map(cloneJson)];
}

/** An address that gives no file is an error: an empty release would delete all that the last revision had. */
async function expand(address: string, { fetcher }: SourceOptions): Promise<string[]> {
  if (isRemote(address) && !isGitAddress(address)) return [address];
  const local = await localPathOf(address, fetcher);
  const { folder, pattern } = splitAtExisting(local);
  if (pattern === '' && !isFolder(folder)) return [local];
  const { glob, isDynamicPattern } = await import('tinyglobby');
  if (pattern !== '' && !isDynamicPattern(pattern)) return [local];
  const found = await glob(pattern || '**/*.{yaml,yml,json}', { cwd: folder, expandDirectories: false });
  if (found.length > 0) return found.sort().map((file) => path.resolve(folder, file));
  const what = pattern ? 'matches no file' : 'holds no .yaml, .yml or .json file';
  throw new KeelsonError('file-not-found', `${displayAddress(address)} ${what}`, {
    hint: 'correct the path, or remove it from `files`',
  });
}

/** The part of a path that exists is never read as a pattern, so a project may lie in a folder such as `app [old]`. */
function splitAtExisting(address: string): { folder: string; pattern: string } {
  let folder = address;
  while (!statOf(folder) && path.dirname(folder) !== folder) folder = path.dirname(folder);
  return { folder, pattern: path.relative(folder, address).replaceAll(path.sep, '/') };
}

function isFolder(file: string): boolean {
  return statOf(file)?.isDirectory() ?? false;
}

function statOf(file: string) {
  try {
    return statSync(file);
  } catch {
    return undefined;
  }
}

async function readObjects(address: string, options: SourceOptions): Promise<KubeObject[]> {
  const file = displayAddress(address);
  if (/^kustomization\.ya?ml$/.test(path.basename(file))) {
    throw new KeelsonError('invalid-object', `${file} is a kustomization, not a manifest`, {
      file,
      hint: 'use kustomize() for this folder, or name the manifests with a glob',
    });
  }
  const remote = isRemote(address);
  const text = remote ? decodeText(await options.fetcher.file(address), file) : readTextFile(address, 'manifest');
  const objects = parseObjects(text, { file });
  if (!objects.some((object) => stringAt(object, 'sops', 'mac'))) return objects;
  if (!remote) return parseObjects(await decryptSops(address, options), { file });
  throw new KeelsonError('decryption-failed', `${file} is encrypted with sops`, {
    hint: 'only files on this machine or in git are decrypted; download it first',
  });
}
