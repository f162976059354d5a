import { gunzipSync } from 'node:zlib';
import { Parser } from 'tar/parse';
import { KeelsonError, messageOf, systemCodeOf } from '../core/errors.js';
import type { ChartFile } from '../core/model/release.js';
import { formatMebibytes } from '../core/text/units.js';

/** The unpacked size of one archive; the same as Helm's limit. */
export const MAX_ARCHIVE_BYTES = 100 * 1024 * 1024;
export const MAX_ARCHIVE_FILES = 100_000;

const FILE_TYPES = new Set(['File', 'OldFile', 'ContiguousFile']);

/**
 * The files of a gzipped tar, with `/` in their paths and the top folder kept, as in `web/Chart.yaml`.
 * Nothing touches the disk. `name` stands for the archive in errors.
 */
export function readArchive(bytes: Uint8Array, name: string): ChartFile[] {
  const tar = unzip(bytes, name);
  const files: ChartFile[] = [];
  let failure: KeelsonError | undefined;

  // Given all its input at once, the parser does all its work before `end` returns.
  const parser = new Parser({ strict: true, zstd: false });
  parser.on('error', (cause) => {
    failure ??= damaged(name, cause);
  });
  parser.on('ignoredEntry', ({ path }: { path: string }) => {
    failure ??= unsafe(name, path, 'is not a regular file');
  });
  parser.on('entry', (entry) => {
    const path = entry.path.replaceAll('\\', '/');
    const fault = faultOf(path, entry.type);
    if (fault) failure ??= unsafe(name, path, fault);
    if (files.length >= MAX_ARCHIVE_FILES) failure ??= tooLarge(name, `${MAX_ARCHIVE_FILES} files`);
    if (failure || entry.type === 'Directory') return entry.resume();
    const file: ChartFile = { name: clean(path), data: Buffer.alloc(0) };
    files.push(file);
    entry.on('data', (chunk: Buffer) => {
      file.data = file.data.length === 0 ? chunk : Buffer.concat([file.data, chunk]);
    });
  });
  parser.end(tar);

  if (failure) throw failure;
  if (files.length === 0) throw damaged(name, 'it holds no files');
  return files;
}

function unzip(bytes: Uint8Array, name: string): Buffer {
  if (!isGzip(bytes)) {
    throw new KeelsonError('bad-archive', `${name} is not a gzipped archive`, {
      hint: 'a chart archive is the .tgz file that `helm package` makes',
    });
  }
  let tar: Buffer;
  try {
    tar = gunzipSync(bytes, { maxOutputLength: MAX_ARCHIVE_BYTES, chunkSize: 256 * 1024 });
  } catch (cause) {
    if (systemCodeOf(cause) !== 'ERR_BUFFER_TOO_LARGE') throw damaged(name, cause);
    throw tooLarge(name, formatMebibytes(MAX_ARCHIVE_BYTES));
  }
  // The parser would unpack a second layer itself, past our limit.
  if (isGzip(tar)) throw damaged(name, 'it is gzipped twice');
  return tar;
}

function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function faultOf(path: string, type: string): string | undefined {
  if (/^\/|^(?:[^/]*\/)?[A-Za-z]:\//.test(path)) return 'is an absolute path';
  if (path.split('/').includes('..')) return 'points outside the archive';
  if (type === 'Link' || type === 'SymbolicLink') return 'is a link';
  return type === 'Directory' || FILE_TYPES.has(type) ? undefined : 'is not a regular file';
}

/** The first segment stays even if it is `.`, because Helm takes it for the chart's folder. */
function clean(path: string): string {
  return path
    .split('/')
    .filter((step, index) => index === 0 || (step !== '' && step !== '.'))
    .join('/');
}

function unsafe(name: string, path: string, fault: string): KeelsonError {
  return new KeelsonError('unsafe-archive', `${name} is refused: its entry ${JSON.stringify(path)} ${fault}`, {
    hint: 'package it again with `helm package`',
  });
}

function damaged(name: string, cause: unknown): KeelsonError {
  return new KeelsonError('bad-archive', `${name} is damaged: ${messageOf(cause)}`, {
    hint: 'download or package it again',
    cause,
  });
}

function tooLarge(name: string, limit: string): KeelsonError {
  return new KeelsonError('archive-too-large', `${name} unpacks to more than ${limit}`, {
    hint: 'leave large files out of the chart with .helmignore',
  });
}
