// Runs the demo on a sandbox of its own. Usage: node scripts/demo.mjs [PATH-OF-THE-BUNDLED-COMMAND]
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { binFolder } from './test-programs.mjs';

const inRepository = (file) => fileURLToPath(new URL(`../${file}`, import.meta.url));
const keelson = path.resolve(process.argv[2] ?? inRepository('dist/keelson.js'));
const story = [
  process.execPath,
  inRepository('node_modules/jiti/lib/jiti-cli.mjs'),
  inRepository('scripts/demo.ts'),
  keelson,
];
const env = { ...process.env, PATH: [binFolder('cluster'), process.env.PATH].join(path.delimiter) };

// Ctrl-C reaches the sandbox by itself, which must be given the time to clean up.
process.on('SIGINT', () => {});
const { status } = spawnSync(process.execPath, [keelson, 'sandbox', 'run', '--', ...story], { stdio: 'inherit', env });
process.exitCode = status ?? 1;
