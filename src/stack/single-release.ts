import { defaultSettings } from '../core/settings.js';
import type { Repository } from '../fetch/types.js';
import { resolveChart } from './addresses.js';
import type { Release, Stack } from './model.js';
import { checkNamespaceName, checkReleaseName } from './release-name.js';

export interface SingleReleaseOptions {
  name: string;
  chart: string;
  repo?: string;
  /** How to get into `repo`, or into the registry that `chart` names. */
  repository?: Omit<Repository, 'name' | 'url'>;
  version?: string;
  devel?: boolean;
  namespace?: string;
  kubeContext?: string;
  cwd: string;
}

/** The stack that `keelson plan RELEASE CHART` stands for. It has no name, so it never prunes. */
export function singleReleaseStack(options: SingleReleaseOptions): Stack {
  const { name, repo, repository, version, devel, namespace, kubeContext, cwd } = options;
  checkReleaseName(name);
  checkNamespaceName(namespace);
  const chart = resolveChart(options.chart, repo, cwd);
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
    source: { type: 'chart', chart, repo, version, devel, repositories },
    loadValues: async () => [],
    transforms: [],
    settings: { ...defaultSettings },
    hooks: [],
    declaredAt: {},
  };
  const contexts = kubeContext === undefined ? [] : [kubeContext];
  return { environment: 'default', releases: [release], contexts, hooks: [], incomplete: [], problems: [] };
}

/** The labels that every release has. As in helmfile, `chart` is the last part of the chart's address. */
export function releaseLabels(release: { name: string; namespace?: string; chart?: string }): Record<string, string> {
  const chart = release.chart?.split(/[/\\]/).findLast(Boolean) ?? '';
  return { name: release.name, namespace: release.namespace ?? '', chart };
}
