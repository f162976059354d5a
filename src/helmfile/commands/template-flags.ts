import type { Release } from '../../stack/model.js';
import { type HelmFlags, readHelmFlags } from '../format/helm-flags.js';
import { originOf } from '../read/project.js';
import { asksForServer, asksForUpgrade, helmFlagsOf } from '../releases/template-args.js';

/** What `helmDefaults`, and `args` from the command line, ask of `template` for a release. */
export function templateFlagsOf(release: Release, args: string[] = []): Pick<HelmFlags, 'includeCRDs' | 'skipTests'> {
  const origin = originOf(release);
  const defaults = origin && helmFlagsOf(origin.declared, origin.project.context);
  const { includeCRDs = defaults?.includeCRDs, skipTests = defaults?.skipTests } = readHelmFlags(args);
  return { includeCRDs, skipTests };
}

/** Whether `templateArgs` has `template` render the release with the cluster, and as an upgrade. */
export function templateModesOf(release: Release): { withServer?: boolean; isUpgrade?: boolean } {
  const origin = originOf(release);
  if (!origin) return {};
  const { declared, project } = origin;
  return { withServer: asksForServer(declared, project.context), isUpgrade: asksForUpgrade(declared, project.context) };
}
