import type { Release } from '../../stack/model.js';
import { type HelmFlags, readHelmFlags } from '../format/helm-flags.js';
import { originOf } from '../read/project.js';

/** What `helmDefaults.args`, and `args` from the command line, ask of `template` for a release. */
export function templateFlagsOf(release: Release, args: string[] = []): Pick<HelmFlags, 'includeCRDs' | 'skipTests'> {
  const defaults = originOf(release)?.declared.state.helmFlags;
  const { includeCRDs = defaults?.includeCRDs, skipTests = defaults?.skipTests } = readHelmFlags(args);
  return { includeCRDs, skipTests };
}
