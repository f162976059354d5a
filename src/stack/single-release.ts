import path from 'node:path';
import { helmDefaultSettings } from '../core/model/settings.js';
import type { Repository } from '../fetch/types.js';
import { resolveChart } from './addresses.js';
import type { Release, Stack } from './model.js';
import { checkNamespaceName, checkReleaseName } from './release-name.js';

/** One release of one chart, as `keelson plan RELEASE CHART` names it. */
export interface SingleRelease {
  name: string;
  /** A folder or archive, a name in `repo`, `repository/name`, `oci://…`, an archive's URL, or `git::…`. */
  chart: string;
  /** The URL of the chart's repository. Default: none. */
  repo?: string;
  /**
   * Credentials and TLS options for `repo`, or for the registry that `chart` names. Default: those that Helm would use.
   */
  repository?: Omit<Repository, 'name' | 'url'>;
  /** A version or a range. Default: the newest stable one. */
  version?: string;
  /** Let a pre-release be the newest version. Default: false. */
  devel?: boolean;
  /** Refuse the chart unless a key in `keyring` has signed its provenance file. It needs `gpgv`. Default: false. */
  verify?: boolean;
  /** The file of public keys for `verify`. Default: Helm's, which is `pubring.gpg` in `GNUPGHOME` or `~/.gnupg`. */
  keyring?: string;
  /** If the chart's folder lacks a dependency, resolve all of them anew, whatever Chart.lock pins. Default: false. */
  dependencyUpdate?: boolean;
}

interface SingleReleaseOptions extends SingleRelease {
  namespace?: string;
  kubeContext?: string;
  cwd: string;
}

/** The stack that `keelson plan RELEASE CHART` stands for. It has no name, so it never prunes. */
export function singleReleaseStack(options: SingleReleaseOptions): Stack {
  const { name, repo, repository, version, devel, verify, dependencyUpdate, namespace, kubeContext, cwd } = options;
  checkReleaseName(name);
  checkNamespaceName(namespace);
  const chart = resolveChart(options.chart, repo, cwd);
  const keyring = options.keyring && path.resolve(cwd, options.keyring);
  const repositories = repository && [{ ...repository, url: repo ?? chart }];
  const release: Release = {
    name,
    namespace,
    context: kubeContext,
    labels: releaseLabels({ name, namespace, chart: options.chart }),
    installed: true,
    enabled: true,
    needs: [],
    stage: 0,
    source: { type: 'chart', chart, repo, version, devel, verify, keyring, repositories, dependencyUpdate },
    loadValues: async () => [],
    transforms: [],
    settings: helmDefaultSettings(),
    hooks: [],
    declaredAt: {},
  };
  const contexts = kubeContext === undefined ? [] : [kubeContext];
  return {
    environment: 'default',
    releases: [release],
    contexts,
    helmfiles: [],
    whyIncomplete: async () => [],
    problems: [],
  };
}

/** The labels that every release has. As in helmfile, `chart` is the last part of the chart's address. */
export function releaseLabels(release: { name: string; namespace?: string; chart?: string }): Record<string, string> {
  const chart = release.chart?.split(/[/\\]/).findLast(Boolean) ?? '';
  return { name: release.name, namespace: release.namespace ?? '', chart };
}
