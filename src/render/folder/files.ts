import { closeSync, existsSync, lstatSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import { decodeLeniently } from '../../core/system/text-file.js';
import { CRD_FOLDER, GENERATED_FOLDER, MANIFEST_FOLDER } from './names.js';

const FORMAT_VERSION = 1;
const HEADER = /^# Rendered by keelson \(format (\d+)\) as (\S+) for (\S+)\r?\n/;
const MAX_HEADER_BYTES = 1024;
const SECTIONS = [CRD_FOLDER, MANIFEST_FOLDER, GENERATED_FOLDER];

/** The first line of a rendered file. It names the file's own path, so that a user's copy is not taken for our file. */
export function headerFor(file: string, release: string): string {
  return `# Rendered by keelson (format ${FORMAT_VERSION}) as ${file} for ${release}\n`;
}

/** The files that earlier renders wrote, by their path in the folder, each with its release. Links are not followed. */
export function findRenderedFiles(folder: string): Map<string, string> {
  const entriesOf = (inside: string) => readdirSync(path.join(folder, inside), { withFileTypes: true });
  const foldersIn = (inside: string) =>
    entriesOf(inside).flatMap((entry) => (entry.isDirectory() ? path.posix.join(inside, entry.name) : []));
  const isSection = (inside: string) => SECTIONS.includes(path.posix.basename(inside));
  const top = existsSync(folder) ? foldersIn('').filter((name) => isSection(name) || !name.startsWith('.')) : [];

  const found = new Map<string, string>();
  for (const section of [...top, ...top.flatMap(foldersIn)].filter(isSection)) {
    for (const entry of entriesOf(section)) {
      const file = `${section}/${entry.name}`;
      const [, version, writtenAs, release] = (entry.isFile() && HEADER.exec(headOf(path.join(folder, file)))) || [];
      if (writtenAs !== file || release === undefined) continue;
      if (Number(version) > FORMAT_VERSION) {
        throw new KeelsonError('newer-format', `${path.join(folder, file)} was rendered by a newer keelson`, {
          hint: 'upgrade keelson, or render into an empty folder',
        });
      }
      found.set(file, release);
    }
  }
  return found;
}

/** Whether an earlier render gave each cluster a subfolder. */
export function isLaidOutByContext(folder: string): boolean {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return false;
  return [...findRenderedFiles(folder).keys()].some((file) => file.split('/').length > 2);
}

function headOf(file: string): string {
  const descriptor = openSync(file, 'r');
  try {
    const buffer = Buffer.alloc(MAX_HEADER_BYTES);
    return decodeLeniently(buffer.subarray(0, readSync(descriptor, buffer)));
  } finally {
    closeSync(descriptor);
  }
}

/** Refuses a path where the user already has a file, or one that leads through a symbolic link. */
export function checkPathIsFree(folder: string, file: string): void {
  const steps = file.split('/');
  for (let length = 1; length <= steps.length; length++) {
    const place = path.join(folder, ...steps.slice(0, length));
    const found = lstatSync(place, { throwIfNoEntry: false });
    if (!found) return;
    if (length < steps.length && found.isDirectory()) continue;
    throw new KeelsonError('output-in-the-way', `${place} is in the way, and keelson did not write it`, {
      hint: 'move it, or render into another folder; nothing was written',
    });
  }
}
