import { isJsonObject, type Json, type JsonObject, stringAt } from '../core/data/json.js';
import { parseVersion } from '../core/formats/semver.js';

/** One version of a chart in a repository's index. */
export interface IndexEntry {
  version: string;
  /** Empty if the index lists none. */
  url: string;
  /** As `sha256:…`. */
  digest?: string;
}

/** The versions that Helm would choose from. Where it would accept none, as in an index without names, all count. */
export function toEntries(listed: Json[]): IndexEntry[] {
  const entries = listed.filter(isJsonObject).filter(({ version }) => parseVersion(String(version)));
  const valid = entries.filter(isValid);
  return (valid.length > 0 ? valid : entries).map(({ version, urls, digest }) => {
    const url = Array.isArray(urls) ? urls[0] : undefined;
    // Some servers put something other than a SHA-256 digest into this field. It is then ignored.
    const hex = /^(?:sha256:)?([\da-f]{64})$/i.exec(String(digest))?.[1];
    return {
      version: String(version),
      url: typeof url === 'string' ? url : '',
      digest: hex && `sha256:${hex.toLowerCase()}`,
    };
  });
}

/** If `map` is an entry, the part of it that `toEntries` needs. */
export function shrinkEntry(map: JsonObject): JsonObject | undefined {
  if (!Array.isArray(map.urls) || map.version === undefined || Array.isArray(map.version)) return undefined;
  const kept = ['name', 'version', 'urls', 'digest', ...(isValid(map) ? [] : ['type', 'maintainers', 'dependencies'])];
  return Object.fromEntries(Object.entries(map).filter(([key]) => kept.includes(key)));
}

function isValid({ name, type, maintainers, dependencies }: JsonObject): boolean {
  const listOf = (value: Json | undefined) => (Array.isArray(value) ? value : []);
  return (
    !/^\.{0,2}$|\//.test(String(name ?? '')) &&
    ['', 'application', 'library'].includes(String(type ?? '')) &&
    !listOf(maintainers).includes(null) &&
    listOf(dependencies).every((one) => one !== null && /^[\w-]*$/.test(stringAt(one, 'alias') ?? ''))
  );
}
