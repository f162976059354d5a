import type { Release } from '../../stack/model.js';
import { type HelmFlags, readHelmFlags } from '../format/helm-flags.js';
import { declarationOf, type HelmfileProject } from '../read/project.js';

/** What `helmDefaults.args`, and `args` from the command line, ask of `template` for a release. */
export function templateFlagsOf(
  project: HelmfileProject | undefined,
  release: Release,
  args: string[] = [],
): Pick<HelmFlags, 'includeCRDs' | 'skipTests'> {
  const defaults = project && declarationOf(project, release).state.helmFlags;
  const { includeCRDs = defaults?.includeCRDs, skipTests = defaults?.skipTests } = readHelmFlags(args);
  return { includeCRDs, skipTests };
}
