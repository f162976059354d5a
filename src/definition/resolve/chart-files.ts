import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import type { ChartFile } from '../../core/model/release.js';
import type { Location } from '../../core/problem.js';
import { readBytes } from '../../core/system/text-file.js';
import { isGitAddress, isRemote, localPathOf, reportCredentials, resolveAddress } from '../../stack/addresses.js';
import { findFiles } from '../../stack/find-files.js';
import type { Source } from '../../stack/model.js';
import type { ChartFiles } from '../declarations/release-options.js';
import { userCodeFailure } from './failure.js';
import type { Scope } from './scope.js';

/** Adds the user's files to a chart's source. They are read only now, so only for a release that is selected. */
export async function withFiles(source: Source, files: ChartFiles, at: Location, scope: Scope): Promise<Source> {
  const entries = Object.entries(files);
  if (entries.length === 0) return source;
  try {
    if (source.type !== 'chart') {
      throw new KeelsonError('invalid-stack', '`files` was given to a release that is not a chart', {
        hint: 'give files only to releases of charts',
      });
    }
    const read = await Promise.all(entries.map(([name, from]) => readEntry(path.posix.normalize(name), from, scope)));
    return { ...source, files: [...(source.files ?? []), ...read.flat()] };
  } catch (cause) {
    scope.options.signal?.throwIfAborted();
    throw userCodeFailure(cause, 'cannot read the files for the chart', at);
  }
}

async function readEntry(name: string, from: ChartFiles[string], { folder, options }: Scope): Promise<ChartFile[]> {
  if (typeof from !== 'string') return [{ name, data: Buffer.from(from.content) }];
  reportCredentials(from, options.secrets);
  const single = (address: string) => (/^\.$|\/$/.test(name) ? path.posix.join(name, path.basename(address)) : name);
  if (isRemote(from) && !isGitAddress(from)) {
    return [{ name: single(from.replace(/[?#].*/, '')), data: await options.fetcher.file(from) }];
  }
  const local = await localPathOf(resolveAddress(from, folder), options.fetcher);
  const found = await findFiles(local, '**');
  if (!found) return [{ name: single(local), data: readBytes(local, 'chart file') }];
  return found.names.map((inside) => ({
    name: path.posix.join(name, inside),
    data: readBytes(path.join(found.folder, inside), 'chart file'),
  }));
}
