import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';

const USAGE = `usage: npm run parity -- [CORPUS] [--helmfiles CASES.json --projects FOLDER] [options]

  CORPUS          a folder of charts with a cases.json: [{ "name", "chart", "values" }], paths relative to it
  --helmfiles     helmfile projects to compare with helmfile, checked out under --projects
  --only TEXT     only the cases whose name holds TEXT
  --cache FOLDER  keep the peers' answers between runs; empty it when a peer or a case changes
  --warnings      print each unused-value warning`;

const text = { type: 'string' } as const;
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { helmfiles: text, projects: text, only: text, cache: text, warnings: { type: 'boolean' } },
});
const [corpus] = positionals;
const { helmfiles, projects, only, warnings } = flags;

if ((!corpus && !helmfiles) || Boolean(helmfiles) !== Boolean(projects)) {
  console.error(USAGE);
  process.exitCode = 2;
} else {
  const cache = path.resolve(flags.cache ?? mkdtempSync(path.join(tmpdir(), 'keelson-parity-')));
  try {
    const agreed: boolean[] = [];
    if (corpus) {
      const { compareCharts } = await import('./charts.js');
      agreed.push(await compareCharts({ corpus: path.resolve(corpus), cache, only, warnings }));
    }
    if (helmfiles && projects) {
      const { compareHelmfiles } = await import('./helmfile.js');
      agreed.push(await compareHelmfiles({ cases: helmfiles, projects: path.resolve(projects), cache, only }));
    }
    process.exitCode = agreed.every(Boolean) ? 0 : 1;
  } finally {
    if (!flags.cache) rmSync(cache, { recursive: true, force: true });
  }
}
