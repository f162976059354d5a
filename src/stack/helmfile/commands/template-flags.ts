import type { Release } from '../../model.js';
import type { HelmFlags } from '../helm-flags.js';
import { declarationOf, type HelmfileProject } from '../project.js';
import { helmFlagsOf } from '../settings.js';

/** What `helmDefaults.args` asks of `template` for a release. */
export function templateFlagsOf(
  project: HelmfileProject,
  release: Release,
): Pick<HelmFlags, 'includeCrds' | 'skipTests'> {
  const { includeCrds, skipTests } = helmFlagsOf(declarationOf(project, release).state);
  return { includeCrds, skipTests };
}
