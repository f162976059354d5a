// Marker values for the password-like keys of a chart, and the search for them. Nothing here uses keelson's own rule.
import { createHash } from 'node:crypto';

type Tree = { [key: string]: unknown };

const ENDINGS = `password passwd passphrase pass bindpw token apikey appkey accesskey privatekey masterkey licensekey
  encryptionkey signingkey fernetkey sshkey gossipkey clientsecret cookiesecret sharedsecret secretkey secretkeybase
  salt dsn erlangcookie`.split(/\s+/);
/** These end like a password, and name a Secret's key or are switches. */
const EXCEPTIONS = /existing|automount|.secretkey$/;
const STEM = 'qzjxkvw';

/** The path of each key that is named like a password, and holds a string or nothing. */
export function passwordKeys(values: unknown, path: string[] = []): string[][] {
  if (isTree(values)) return Object.entries(values).flatMap(([key, member]) => passwordKeys(member, [...path, key]));
  const name = (path.at(-1) ?? '').toLowerCase().replace(/[^a-z]/g, '');
  const isPassword = ENDINGS.some((ending) => name.endsWith(ending)) && !EXCEPTIONS.test(name);
  return isPassword && (values === null || typeof values === 'string') ? [path] : [];
}

/** Lower-case letters, so that only its key tells it from a name. */
export function markerFor(index: number, generation: number): string {
  const letters = String(1000 * generation + index).replace(/\d/g, (digit) => 'abcdefghij'.charAt(Number(digit)));
  return `${STEM}-${letters}-marker`;
}

export function markedValues(keys: string[][], generation: number): Tree {
  const values: Tree = {};
  for (const [index, path] of keys.entries()) {
    let map = values;
    for (const key of path.slice(0, -1)) {
      map[key] ??= {};
      map = map[key] as Tree;
    }
    map[path.at(-1) ?? ''] = markerFor(index, generation);
  }
  return values;
}

/** The lines that hold a marker: in any case, in hex, as a digest, or within base64, once or twice encoded. */
export function leakingLines(text: string, keyCount: number): string[] {
  const markers = [1, 2].flatMap((generation) =>
    Array.from({ length: keyCount }, (_, at) => markerFor(at, generation)),
  );
  const digests = markers.flatMap((marker) =>
    ['sha1', 'sha256', 'sha512'].map((algorithm) => createHash(algorithm).update(marker).digest('hex').slice(0, 8)),
  );
  const pattern = RegExp([STEM, Buffer.from(STEM).toString('hex'), ...digests].join('|'), 'i');
  const holdsMarker = (line: string, depth: number): boolean =>
    pattern.test(line) ||
    (depth > 0 &&
      (line.match(/[A-Za-z\d+/]{12,}/g) ?? []).some((run) =>
        [0, 1, 2, 3].some((skip) => holdsMarker(Buffer.from(run.slice(skip), 'base64').toString('latin1'), depth - 1)),
      ));
  return [...new Set(text.split('\n'))].filter((line) => holdsMarker(line, 2));
}

function isTree(value: unknown): value is Tree {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
