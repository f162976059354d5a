import { expect, test } from 'vitest';
import { RepositoryIndex } from '../../src/fetch/repository-index.js';
import { MAX_YAML_NODES } from '../../src/yaml/limits.js';

const KEYWORDS = 1000;
const ENTRIES = MAX_YAML_NODES / KEYWORDS + 1;
const keywords = `[${'a,'.repeat(KEYWORDS)}]`;

// Each has more nodes than a YAML text may hold, which a real index has at about 40 MiB.
test.each<[string, string, (version: string) => string]>([
  [
    'one chart',
    'entries:\n  web:\n',
    (version) => `  - {name: web, version: ${version}, urls: [a], keywords: ${keywords}}\n`,
  ],
  [
    'anchors, merges, CRLF and deeper indentation',
    'base: &base {name: web, urls: [a]}\r\nentries:\r\n    web:\r\n',
    (version) =>
      `    - &v${version}\r\n      <<: *base\r\n      version: ${version}\r\n      keywords: ${keywords}\r\n`,
  ],
])('reads a large index with %s', (_name, start, entry) => {
  const versions = Array.from({ length: ENTRIES }, (_, patch) => `1.0.${patch}`);
  const index = new RepositoryIndex(Buffer.from(start + versions.map(entry).join('')), 'index.yaml');
  expect(index.entriesOf('web')).toEqual(versions.map((version) => ({ version, url: 'a' })));
});
