import path from 'node:path';
import type { SecretSink } from '../../core/model/secrets.js';
import type { Repository } from '../../fetch/types.js';
import { reportCredentials } from '../../stack/addresses.js';
import type { RepositorySpec } from '../format/spec.js';
import type { State } from '../read/environment.js';

export function repositoryUrl({ url = '', oci }: RepositorySpec): string {
  return oci && !url.startsWith('oci://') ? `oci://${url}` : url;
}

/** The entry of a state file that a chart such as `bitnami/redis` names. */
export function repositoryOf(chart: string, { spec }: State): RepositorySpec | undefined {
  return spec.repositories?.findLast(({ name }) => chart.startsWith(`${name}/`));
}

/** The repositories in reverse order. If a name repeats, the last entry must win, as it does with `helm repo add`. */
export function repositoriesOf({ spec, folder }: State, secrets: SecretSink): Repository[] {
  const file = (name: string | undefined) => (name ? path.resolve(folder, name) : undefined);
  return (spec.repositories ?? []).toReversed().map((repository) => {
    const { name, url, place, passCredentials, skipTLSVerify, plainHttp } = repository;
    if (!name || !url) throw place.error('missing-key', 'a repository needs a name and a url', 'add the missing key');
    const variable = (suffix: string) =>
      process.env[`${name.toUpperCase().replaceAll('-', '_')}_${suffix}`] || undefined;
    const password = repository.password || variable('PASSWORD');
    secrets.add(password);
    reportCredentials(url, secrets);
    return {
      name,
      url: repositoryUrl(repository),
      username: repository.username || variable('USERNAME'),
      password,
      caFile: file(repository.caFile),
      certFile: file(repository.certFile),
      keyFile: file(repository.keyFile),
      registryConfig: file(repository.registryConfig),
      passCredentials,
      skipTLSVerify,
      plainHttp,
    };
  });
}
