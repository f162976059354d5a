import { findStackFile } from '../../stack/find-stack-file.js';
import type { LoadOptions, Stack } from '../../stack/model.js';

/** Loads a stack of either format. Each loader is imported on use, so that neither pays for the other. */
export async function loadStack(options: LoadOptions): Promise<Stack> {
  const { file, format } = findStackFile(options);
  if (format === 'helmfile') return (await import('../../helmfile/load.js')).loadHelmfile({ ...options, file });
  return (await import('../../definition/load.js')).loadStackFile({ ...options, file });
}
