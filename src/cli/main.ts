#!/usr/bin/env node
import manifest from '../../package.json' with { type: 'json' };

const args = process.argv.slice(2);

// This is answered before anything else is loaded. With other arguments, `--version` is the version of a chart.
if (args.length === 1 && ['--version', '-v', 'version'].includes(args[0] ?? '')) {
  // `process.stdout` would load all of Node's streams.
  process.getBuiltinModule('node:fs').writeFileSync(1, `${manifest.version}\n`);
} else {
  await (await import('./run.js')).runAndExit(args);
}
