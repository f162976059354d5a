import type { Helmfile, Stack } from '../../stack/model.js';
import type { LoadOptions } from '../runtime/options.js';

/** The options that hold for the releases of a helmfile or, with none given, for the stack's own releases. */
export function optionsFor(helmfile: Helmfile | undefined, options: LoadOptions): LoadOptions {
  return helmfile ? { ...options, ...options.forHelmfile?.(helmfile.file) } : options;
}

/** The options for what belongs to no declared release, such as pruning. A stack of only helmfiles follows helmfile. */
export function optionsForStack({ helmfiles, releases }: Stack, options: LoadOptions): LoadOptions {
  return releases.every(({ fromHelmfile }) => fromHelmfile) ? optionsFor(helmfiles[0], options) : options;
}
