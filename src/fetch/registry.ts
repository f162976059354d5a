import { getAt, objectsAt, parseJson, stringAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { parseVersion } from '../core/formats/semver.js';
import { Memo } from '../core/memo.js';
import { storeChart } from './chart-store.js';
import { checkDigest, DIGEST, digestOf } from './digest.js';
import { bodyOf } from './http.js';
import type { Resolution } from './lock-file.js';
import { type OciAddress, TAG, tagOfVersion, versionOfTag } from './oci-address.js';
import { findLogin, type Login } from './registry-login.js';
import { RegistrySession } from './registry-session.js';
import type { Services } from './services.js';
import type { Repository } from './types.js';
import { isExactVersion, pickVersion, versionNotFound } from './versions.js';

const MANIFEST_REQUEST = { headers: { accept: 'application/vnd.oci.image.manifest.v1+json' } };
/** The second is what Helm pushed before 3.7. */
const CHART_LAYERS = ['application/vnd.cncf.helm.chart.content.v1.tar+gzip', 'application/tar+gzip'];
const MAX_TAG_PAGES = 1000;

export function ociName({ host, path }: OciAddress): string {
  return `oci://${host}/${path}`;
}

/** Pulls charts from OCI registries. */
export class Registries {
  private readonly services: Services;
  private readonly logins = new Memo<Promise<Login | undefined>>();

  constructor(services: Services) {
    this.services = services;
  }

  /** Downloads into the cache the chart at the address's digest or tag, or else the best for `range`. */
  async pull(address: OciAddress, range: string | undefined, repository: Repository): Promise<Resolution> {
    const { host, digest } = address;
    const { username, password, registryConfig } = repository;
    const login = () =>
      this.logins.get(JSON.stringify([host, username, password, registryConfig]), () =>
        findLogin(host, repository, this.services),
      );
    const session = new RegistrySession(address, { repository, login }, this.services);
    const name = ociName(address);

    let version = address.tag ?? (isExactVersion(range) ? range : undefined);
    if (digest === undefined) version ??= pickVersion(await listVersions(session, name), range, name);
    if (version !== undefined && !TAG.test(version)) throw versionNotFound([], version, name);
    const manifest = parseJson(await downloadManifest(session, { ...address, tag: version }));

    const layer = objectsAt(manifest, 'layers').find(({ mediaType }) => CHART_LAYERS.includes(String(mediaType)));
    const layerDigest = stringAt(layer, 'digest') ?? '';
    const subject = `${name} (${version ?? digest})`;
    if (!DIGEST.test(layerDigest)) {
      throw new KeelsonError('not-a-chart', `${subject} is not a Helm chart`, { hint: 'check the address' });
    }
    if (!(await this.services.cache.readBlob(layerDigest))) {
      const bytes = bodyOf(await session.get(`blobs/${layerDigest}`, { progress: true }), session.loginHint);
      checkDigest(bytes, layerDigest, { subject, by: 'its manifest' });
      await storeChart(bytes, subject, this.services.cache);
    }
    version ??= stringAt(manifest, 'annotations', 'org.opencontainers.image.version');
    return { version, digest: layerDigest };
  }
}

async function downloadManifest(session: RegistrySession, address: OciAddress): Promise<Buffer> {
  const { tag, digest } = address;
  const name = ociName(address);
  const tagged = tag === undefined ? undefined : await session.get(`manifests/${tagOfVersion(tag)}`, MANIFEST_REQUEST);
  if (tagged && digest === undefined) {
    if (tagged.status === 404) throw versionNotFound(await listVersions(session, name), tag, name);
    return bodyOf(tagged, session.loginHint);
  }
  // As in Helm, a tag beside a digest need not exist, but must not name something else.
  if (tagged?.status === 200 && digestOf(tagged.body) !== digest) {
    const message = `${name}:${tag} has the digest ${digestOf(tagged.body)}, but the address says ${digest}`;
    throw new KeelsonError('digest-mismatch', message, { hint: 'correct the version or the digest' });
  }
  const response = tagged?.status === 200 ? tagged : await session.get(`manifests/${digest}`, MANIFEST_REQUEST);
  if (response.status === 404) {
    throw new KeelsonError('version-not-found', `${name} has nothing with the digest ${digest}`, {
      hint: 'use the digest that `helm push` or `helm pull` prints',
    });
  }
  const manifest = bodyOf(response, session.loginHint);
  checkDigest(manifest, digest ?? '', { subject: `the manifest of ${name}`, by: 'the address' });
  return manifest;
}

async function listVersions(session: RegistrySession, name: string): Promise<string[]> {
  const versions: string[] = [];
  let next: string | undefined = 'tags/list';
  for (let page = 0; next !== undefined; page++) {
    const response = await session.get(next);
    if (response.status === 404) {
      throw new KeelsonError('chart-not-found', `the chart ${name} does not exist`, { hint: session.loginHint });
    }
    if (page === MAX_TAG_PAGES) {
      throw new KeelsonError('too-many-tags', `${name} lists more than ${MAX_TAG_PAGES} pages of tags`, {
        hint: 'ask for an exact version',
      });
    }
    const tags = getAt(parseJson(bodyOf(response, session.loginHint)), 'tags');
    if (Array.isArray(tags)) for (const tag of tags) versions.push(versionOfTag(String(tag)));
    next = /<([^>]+)>\s*;\s*rel="?next/.exec(response.header('link') ?? '')?.[1];
  }
  // A tag such as `7` or `2024.1` would parse as a version, but Helm counts only full ones.
  return versions.filter((version) => isExactVersion(version) && parseVersion(version));
}
