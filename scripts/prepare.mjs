// npm runs this when it packs keelson, installs it from git, or installs the packages of a clone.
import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const runScript = (name, ...args) =>
  // Standard output is npm's: `npm pack` prints the tarball's name there.
  execFileSync(process.execPath, [path.join(root, 'scripts', name), ...args], { stdio: ['ignore', 2, 2] });

/**
 * To install from git, npm runs a second `npm install` in a temporary clone. Under `--global` that one is global too:
 * it installs no build tools, and links the clone into the place where the real package is about to be unpacked.
 * The link would dangle once the clone is deleted, so it becomes a folder again.
 */
function undoLinkToTemporaryClone() {
  const { npm_config_global: global, npm_config_global_prefix: prefix } = process.env;
  if (global !== 'true' || !prefix) return;
  const installed = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'keelson');
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

// After that second `npm install`, npm runs this once more to pack the clone, which is the time to build.
if (process.env._PACOTE_NO_PREPARE_) {
  undoLinkToTemporaryClone();
} else {
  runScript('bootstrap.mjs', 'packages');
  runScript('bundle.mjs');
}
