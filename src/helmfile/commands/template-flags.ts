import type { Release } from '../../stack/model.js';
import { type HelmFlags, readHelmFlags } from '../format/helm-flags.js';
import { originOf } from '../read/project.js';
import { asksForServer, helmFlagsOf } from '../releases/template-args.js';

/** What `helmDefaults`, and `args` from the command line, ask of `template` for a release. */
export function templateFlagsOf(release: Release, args: string[] = []): Pick<HelmFlags, 'includeCRDs' | 'skipTests'> {
  const origin = originOf(release);
  const defaults = origin && helmFlagsOf(origin.declared, origin.project.context);
  const { includeCRDs = defaults?.includeCRDs, skipTests = defaults?.skipTests } = readHelmFlags(args);
  return { includeCRDs, skipTests };
}

/** Whether `templateArgs` has `template` render the release with the cluster. */
export function rendersWithServer(release: Release): boolean {
  const origin = originOf(release);
  return origin !== undefined && asksForServer(origin.declared, origin.project.context);
}
