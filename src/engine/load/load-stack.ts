import { findStackFile } from '../../stack/find-stack-file.js';
import type { LoadOptions, Stack } from '../../stack/model.js';

/** Loads a stack of either format. Only the loader that is needed is imported, to keep start-up short. */
export async function loadStack(options: LoadOptions): Promise<Stack> {
  const { file, format } = findStackFile(options);
  if (format === 'helmfile') return (await import('../../helmfile/load.js')).loadHelmfile({ ...options, file });
  return (await import('../../definition/load.js')).loadStackFile({ ...options, file });
}
