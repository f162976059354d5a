import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import setUpCluster from '../../test/support/setup-cluster.js';
import setUpRun from '../../test/support/setup-run.js';
import { stringify } from './data.js';

const USAGE = `usage: npm run soak -- [options]

  --steps N        how many steps to run (default 1000)
  --seed N         what to draw (default 1)
  --only A,B       run only these sequences of the seed
  --concurrency N  sequences at a time (default 6)
  --no-shrink      print a failing sequence as it was drawn
  --keelson FILE   the bundled library (default dist/index.js)`;

const { values: flags } = parseArgs({
  options: {
    steps: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
    only: { type: 'string' },
    concurrency: { type: 'string', default: '6' },
    'no-shrink': { type: 'boolean' },
    keelson: { type: 'string', default: fileURLToPath(new URL('../../dist/index.js', import.meta.url)) },
    help: { type: 'boolean' },
  },
});

async function main(): Promise<number> {
  const [steps = 0, seed = 0, concurrency = 0] = [flags.steps, flags.seed, flags.concurrency].map(Number);
  const only = flags.only?.split(',').map(Number);
  if (flags.help || ![steps, seed, concurrency, ...(only ?? [])].every(Number.isInteger)) {
    console.error(USAGE);
    return flags.help ? 0 : 1;
  }
  const endRun = setUpRun();
  const stopCluster = await setUpCluster();
  try {
    // It finds its cluster as it loads.
    const { soak } = await import('./soak.js');
    const { counts, failures } = await soak({
      keelson: await import(pathToFileURL(path.resolve(flags.keelson)).href),
      seed,
      steps,
      only,
      concurrency,
      shrink: !flags['no-shrink'],
      onProgress: ({ sequences = 0, steps: done }) => sequences % 50 === 0 && console.error(`${done} steps`),
      onFailure: ({ index, message, detail, sequence }) =>
        console.log(`--seed ${seed} --only ${index}: ${message}\n${detail}\n${stringify(sequence)}\n`),
    });
    console.table({ ...counts, 'wrong results': failures.length });
    return failures.length > 0 ? 1 : 0;
  } finally {
    await stopCluster?.();
    endRun();
  }
}

process.exit(await main());
