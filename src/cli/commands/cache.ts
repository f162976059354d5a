import { KeelsonError } from '../../core/errors.js';
import { cacheFolder, cleanCache, listCache } from '../../core/system/cache-folder.js';
import { printableLine } from '../../report/printable.js';
import { EXIT, type Invocation } from '../invocation.js';

/** Prints the same lines as helmfile, since scripts read the folder from them. */
export async function cacheCommand({ args: [action], terminal }: Invocation): Promise<number> {
  if (action !== 'info' && action !== 'cleanup') {
    throw new KeelsonError('bad-argument', `cache has no command "${action}"`, { hint: 'choose info or cleanup' });
  }
  const [heading, names] =
    action === 'info' ? ['Cache directory', listCache()] : ['Cleaning up cache directory', cleanCache()];
  const lines = [`${heading}: ${cacheFolder()}`, ...names.map((name) => `- ${name}`)];
  terminal.result(lines.map((line) => `${printableLine(line)}\n`).join(''));
  return EXIT.done;
}
