import { KeelsonError } from '../core/errors.js';
import { nearest } from '../core/text/suggest.js';
import { displayUrl } from './address.js';
import { isGitAddress } from './git-address.js';
import type { ChartRef, Repository } from './types.js';

/** Where a remote chart is published. `access` holds the credentials and TLS settings. */
export type ChartLocation =
  | { type: 'index'; name: string; url: string; access: Repository; registryAccess(url: string): Repository }
  | { type: 'oci' | 'archive'; url: string; access: Repository }
  /** With a `name`, `url` is a folder of charts. Without one, it is the chart itself. */
  | { type: 'git'; url: string; name?: string };

const HAS_SCHEME = /^[a-z][a-z\d+.-]*(?::\/\/|::)/i;

/** `helmRepositories` is called only when the stack's own repositories have no answer. */
export function locateChart(ref: ChartRef, helmRepositories: () => Repository[]): ChartLocation {
  const { chart, repo, repositories = [] } = ref;
  const withLogin = (access: Repository) => withLoginOfHost(access, repositories);
  const accessTo = (url: string) =>
    withLogin(closest(url, repositories) ?? closest(url, helmRepositories()) ?? { url });
  const inRepository = (name: string, url: string, access: Repository): ChartLocation => {
    if (isGitAddress(url)) return { type: 'git', url, name };
    if (url.startsWith('oci://')) return { type: 'oci', url: `${url.replace(/\/+$/, '')}/${name}`, access };
    return { type: 'index', name, url, access, registryAccess: accessTo };
  };
  const named = (name: string) => {
    const matches = (repository: Repository) => repository.name === name;
    return repositories.find(matches) ?? helmRepositories().find(matches);
  };
  const unknown = (name: string | undefined) => unknownRepository(ref, name, [...repositories, ...helmRepositories()]);

  if (isGitAddress(chart)) return { type: 'git', url: chart };
  if (HAS_SCHEME.test(chart)) {
    return { type: chart.startsWith('oci://') ? 'oci' : 'archive', url: chart, access: accessTo(chart) };
  }
  if (repo && HAS_SCHEME.test(repo)) return inRepository(chart, repo, accessTo(repo));

  const [, prefix, name = chart] = repo ? [] : (/^([^/]+)\/(.+)$/.exec(chart) ?? []);
  const repositoryName = repo ? repo.replace(/^(?:@|alias:)/, '') : prefix;
  const repository = repositoryName === undefined ? undefined : named(repositoryName);
  if (!repository) throw unknown(repositoryName);
  // The flags of `RELEASE CHART` are filed under the chart as it was typed. As in Helm, the repository's settings win.
  const flags = repositories.find(({ url }) => url === (repo ?? chart));
  const settings = Object.entries(repository).filter(([, value]) => value);
  return inRepository(
    name,
    repository.url,
    withLogin({ ...flags, ...Object.fromEntries(settings), url: repository.url }),
  );
}

/** helmfile logs in to a registry's whole host, so the login of one repository serves the others on that host. */
function withLoginOfHost(access: Repository, repositories: Repository[]): Repository {
  const hostOf = ({ url }: Repository) => /^oci:\/\/([^/]+)/.exec(url)?.[1]?.toLowerCase();
  const host = hostOf(access);
  if (host === undefined || access.password || access.registryConfig) return access;
  const other = repositories.find((one) => hostOf(one) === host && one.username && one.password);
  return other ? { ...access, username: other.username, password: other.password } : access;
}

/** The repository with the longest URL that `url` lies under. */
function closest(url: string, repositories: Repository[]): Repository | undefined {
  const asFolder = (address: string) => `${displayUrl(address).replace(/\/+$/, '')}/`;
  return repositories
    .filter((repository) => asFolder(url).startsWith(asFolder(repository.url)))
    .toSorted((a, b) => asFolder(b.url).length - asFolder(a.url).length)[0];
}

function unknownRepository({ chart, repo }: ChartRef, name: string | undefined, known: Repository[]): KeelsonError {
  if (name === undefined) {
    return new KeelsonError(
      'chart-not-found',
      `the chart ${chart} is not a folder, and no repository is given for it`,
      {
        hint: "check the path, or give the repository's URL as repo",
      },
    );
  }
  const match = nearest(
    name,
    known.flatMap((repository) => repository.name ?? []),
  );
  const subject = repo ? `the chart ${chart} cannot be found` : `the chart ${chart} is not a folder`;
  return new KeelsonError('repository-not-found', `${subject}, and no repository is named "${displayUrl(name)}"`, {
    hint: match ? `did you mean "${match}"?` : 'check the path, declare the repository, or add it with `helm repo add`',
  });
}
