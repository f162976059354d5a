// Which versions of Kubernetes a sandbox can run.
import { KeelsonError } from '../core/errors.js';

/** For each minor version, the release that is downloaded unless a patch is asked for. */
const RELEASES = ['1.29.4', '1.30.3', '1.31.4', '1.32.3', '1.33.4', '1.34.3'];

export const DEFAULT_VERSION = '1.34';

/** Checks a `--kube-version`, and gives it as `1.29` or `1.29.4`. */
export function parseVersion(text: string): string {
  const [, version, minor] = /^v?((\d+\.\d+)(?:\.(?:0|[1-9]\d*))?)$/.exec(text.trim()) ?? [];
  const minors = RELEASES.map((release) => release.slice(0, release.lastIndexOf('.')));
  if (version !== undefined && minors.includes(String(minor))) return version;
  throw new KeelsonError('invalid-kube-version', `the sandbox cannot run Kubernetes "${text}"`, {
    hint: `choose one of ${minors.join(', ')}, or a release of one, as in ${RELEASES.at(-1)}`,
  });
}

/** Whether what a program reports, such as `Kubernetes v1.29.4`, is that version or a release of it. */
export function isVersion(reported: string, version: string): boolean {
  return `${/\d+\.\d+\.\d+/.exec(reported)?.[0]}.`.startsWith(`${version}.`);
}

export function releaseOf(version: string): string {
  return `v${RELEASES.find((release) => isVersion(release, version)) ?? version}`;
}
