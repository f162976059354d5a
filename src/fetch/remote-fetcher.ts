import { readFile } from 'node:fs/promises';
import { KeelsonError } from '../core/errors.js';
import { Memo } from '../core/memo.js';
import { sha256 } from '../core/sha256.js';
import { readBytes } from '../core/system/text-file.js';
import { badAddress, displayUrl, isDecrypted, reportCredentials } from './address.js';
import { Cache } from './cache.js';
import { type ChartLocation, locateChart } from './chart-location.js';
import { ChartRepositories } from './chart-repository.js';
import { isGitAddress } from './git-address.js';
import { findChartIn } from './git-charts.js';
import { GitSources } from './git-sources.js';
import { readHelmRepositories } from './helm-config.js';
import { decryptWithPlugin } from './helm-secrets.js';
import { bodyOf, Http } from './http.js';
import { type Pin, type Resolution, requestKey } from './lock-file.js';
import { type OciAddress, parseOciAddress } from './oci-address.js';
import { downloadWithProgram, needsProgram, parseDownloadUrl } from './other-schemes.js';
import { type Provenance, verifyLocalChart } from './provenance.js';
import { ociName, Registries } from './registry.js';
import { verifyCachedChart } from './remote-provenance.js';
import { Resolver } from './resolver.js';
import type { Services } from './services.js';
import type { ChartRef, FetchedChart, Fetcher, FetcherOptions, Repository } from './types.js';
import { ANY_VERSION, isExactVersion } from './versions.js';

/** Turns each kind of address into a request that the lock file can pin, and a way to download it. */
export class RemoteFetcher implements Fetcher {
  private readonly options: FetcherOptions;
  private readonly services: Services;
  private readonly resolver: Resolver;
  private readonly repositories: ChartRepositories;
  private readonly registries: Registries;
  private readonly git: GitSources;
  private readonly firstUrls = new Memo<string>();
  private readonly laterUrls = new Memo<Promise<Resolution>>();
  private readonly verified = new Memo<Promise<void>>();
  private helmRepositories: Repository[] | undefined;

  constructor(options: FetcherOptions) {
    const { secrets, signal, onEvent } = options;
    this.options = options;
    this.services = {
      secrets,
      signal,
      onEvent,
      cache: new Cache(),
      http: new Http(options),
      warn: (problem) => onEvent?.({ type: 'problem', problem: { severity: 'warning', ...problem } }),
    };
    this.resolver = new Resolver(options, this.services.cache);
    this.repositories = new ChartRepositories(this.services);
    this.registries = new Registries(this.services);
    this.git = new GitSources(this.services, this.resolver);
  }

  async chart(ref: ChartRef): Promise<FetchedChart> {
    const { secrets, cache } = this.services;
    for (const address of [ref.chart, ref.repo]) reportCredentials(address, secrets);
    const location = locateChart(ref, () => {
      this.helmRepositories ??= readHelmRepositories();
      return this.helmRepositories;
    });
    reportCredentials(location.url, secrets);
    const requested = ref.version?.trim() || undefined;
    const { verify, keyring } = ref;
    const { signal, offline } = this.options;

    if (location.type === 'git') {
      const { url, name } = location;
      const found = await this.gitPath(url);
      const shownAs = displayUrl(url);
      const chart = name ? findChartIn(found, { name, version: requested, shownAs }) : { path: found };
      if (verify) await verifyLocalChart(chart.path, { subject: shownAs, keyring, signal });
      return chart;
    }
    if (location.access.password) secrets.add(location.access.password);
    const { source, version, digest } = await this.archive(location, { ...ref, version: requested });
    if (verify) {
      const subject = version ? `${source} (${version})` : source;
      const downloadProvenance = offline ? undefined : () => this.provenanceOf(location, requested, version);
      await this.verified.get(JSON.stringify([subject, digest, keyring]), () =>
        verifyCachedChart({ source, version, digest, downloadProvenance }, { subject, keyring, signal }, cache),
      );
    }
    return { path: cache.blobPath(digest), version };
  }

  async file(address: string): Promise<Uint8Array> {
    if (isGitAddress(address)) return readBytes(await this.gitPath(address), 'file');
    const { secrets, cache, http } = this.services;
    reportCredentials(address, secrets);
    if (isDecrypted(address)) return decryptWithPlugin(address, this.services);
    const url = parseDownloadUrl(address);
    const download = async () => {
      const bytes = needsProgram(address)
        ? await downloadWithProgram(address, undefined, this.services)
        : bodyOf(await http.send(url, { progress: true }), 'check the credentials in the URL');
      return { digest: await cache.writeBlob(bytes) };
    };
    const { digest } = await this.resolveUrl('file', url, download);
    return readFile(cache.blobPath(digest));
  }

  gitPath(address: string): Promise<string> {
    return this.git.pathOf(address);
  }

  async writeLock({ keepOthers = false } = {}): ReturnType<Fetcher['writeLock']> {
    const file = this.options.lockFile;
    if (file === undefined) {
      throw new KeelsonError('no-lock-file', 'a single release has no lock file', {
        hint: 'declare the release in a stack file or a helmfile, and lock that',
      });
    }
    const pins = await this.resolver.writeLock(file, keepOthers);
    const pinned = pins.map(({ source, requested, version, digest }) => ({
      name: source,
      version: version ?? requested,
      digest,
    }));
    return { file, pinned };
  }

  private archive(location: Exclude<ChartLocation, { type: 'git' }>, ref: ChartRef): Promise<Pin> {
    const { version, devel, isDependency } = ref;
    const defaultRange = devel ? ANY_VERSION : undefined;
    switch (location.type) {
      case 'index':
        return this.fromIndex(location, version ?? defaultRange, isDependency);
      case 'oci':
        return this.fromRegistry(location, version, defaultRange);
      case 'archive':
        return this.fromUrl(location);
    }
  }

  private async provenanceOf(
    location: Exclude<ChartLocation, { type: 'git' }>,
    requested?: string,
    version?: string,
  ): Promise<Provenance> {
    const { url, access } = location;
    if (location.type === 'oci')
      return this.registries.provenanceOf(withDigestOf(url, requested).address, version, access);
    if (location.type !== 'index') return this.repositories.provenanceOf(url, access);
    const home = homeOf(location);
    const entry = await this.repositories.find({ ...location, access: home }, version);
    return entry.url.startsWith('oci://')
      ? this.registries.provenanceOf(parseOciAddress(entry.url), version, location.registryAccess(entry.url))
      : this.repositories.provenanceOf(entry.url, home);
  }

  private fromIndex(
    chart: Extract<ChartLocation, { type: 'index' }>,
    requested?: string,
    isDependency = false,
  ): Promise<Pin> {
    const { name } = chart;
    const url = parseDownloadUrl(chart.url);
    url.pathname = `${url.pathname.replace(/\/+$/, '')}/${encodeURIComponent(name)}`;
    const home = homeOf(chart);
    const download = async (pin: Resolution | undefined) => {
      const entry = await this.repositories.find({ ...chart, access: home }, pin?.version ?? requested, {
        isDependency: isDependency && !pin,
      });
      if (!entry.url.startsWith('oci://')) {
        const afresh = pin !== undefined || this.options.relock;
        return { version: entry.version, digest: await this.repositories.download(entry, home, { afresh }) };
      }
      const { digest } = await this.registries.pull(
        parseOciAddress(entry.url),
        entry.version,
        chart.registryAccess(entry.url),
      );
      return { version: entry.version, digest };
    };
    const request = { kind: 'chart', source: sourceOf(url), requested } as const;
    return this.resolver.resolve(request, { isExact: isExactVersion(requested), download });
  }

  private fromRegistry({ url, access }: Published, given?: string, defaultRange?: string): Promise<Pin> {
    const { address, version } = withDigestOf(url, given);
    const { tag, digest } = address;
    if (tag !== undefined && version !== undefined && tag !== version) {
      throw badAddress(url, `its tag is not the version asked for, ${version}`, 'give the version in one place');
    }
    const wanted = tag ?? version ?? (digest ? undefined : defaultRange);
    const source = digest ? `${ociName(address)}@${digest}` : ociName(address);
    const download = (pin: Resolution | undefined) =>
      this.registries.pull(pin && !digest ? { ...address, tag: pin.version } : address, wanted, access);
    const isExact = digest !== undefined || isExactVersion(wanted);
    return this.resolver.resolve({ kind: 'chart', source, requested: wanted }, { isExact, download });
  }

  private fromUrl({ url, access }: Published): Promise<Pin> {
    const download = async () => ({ digest: await this.repositories.download({ url }, access) });
    return this.resolveUrl('chart', parseDownloadUrl(url), download);
  }

  /**
   * URLs that differ only in a credential share one pin. So they must serve the same content, which is checked here.
   */
  private async resolveUrl(kind: 'chart' | 'file', url: URL, download: () => Promise<Resolution>): Promise<Pin> {
    const request = { kind, source: sourceOf(url) };
    const first = this.firstUrls.get(requestKey(request), () => url.href);
    const shared = await this.resolver.resolve(request, { isExact: false, download });
    if (url.href === first || this.options.offline) return shared;
    if ((await this.laterUrls.get(url.href, download)).digest === shared.digest) return shared;
    const fault = 'another address differs from it only in a credential, but serves different content';
    throw badAddress(
      displayUrl(url),
      fault,
      'tell them apart by ending one with #NAME, which is not sent to the server',
    );
  }
}

interface Published {
  url: string;
  access: Repository;
}

/** In a helmfile, a digest may follow the version. */
function withDigestOf(url: string, given = ''): { address: OciAddress; version?: string } {
  const [, version, digestPart = ''] = /^([^@]+)?(@.*)?$/s.exec(given) ?? [];
  return { address: parseOciAddress(url.endsWith(digestPart) ? url : url + digestPart), version };
}

/** Credentials in the chart's own `repo` count as the repository's. */
function homeOf({ url, access }: Published): Repository {
  return parseDownloadUrl(url).username ? { ...access, url } : access;
}

/** This matches fewer names than masking does, because `key` or `secretName` may say which file is meant. */
const CREDENTIAL_PARAMETER = /(?:token|secret|password|signature|credential)$|^(?:sig|api[-_]?key)$/i;

/**
 * A URL as the lock file names it. Credentials are left out, so that a new token keeps the pin. Any other parameter
 * could be a credential too, so the rest of the query is stored only as a hash.
 */
function sourceOf(url: URL): string {
  const query = [...url.searchParams].filter(([name]) => !CREDENTIAL_PARAMETER.test(name));
  if (url.hash) query.push(['#', url.hash]);
  const mark = query.length > 0 ? `#query-${sha256(JSON.stringify(query)).slice(0, 16)}` : '';
  return displayUrl(url.href.replace(/#.*/s, '')) + mark;
}
