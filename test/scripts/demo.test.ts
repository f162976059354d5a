import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { tryProgram } from '../../src/core/system/program.js';
import { bundleFolder } from '../support/keelson.js';

test('the demo shows hand edits in a plan, applies it, and ends on an empty one', { timeout: 240_000 }, async () => {
  const demo = fileURLToPath(new URL('../../scripts/demo.mjs', import.meta.url));
  const env = { NO_COLOR: '1', FORCE_COLOR: undefined };
  const { exitCode, stdout, stderr } = await tryProgram(
    process.execPath,
    [demo, path.join(bundleFolder(), 'keelson.js')],
    { env },
  );
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toMatch(
    /2 installed.*name: DEBUG +# drift.*replicas: 5 +# drift.*2 upgraded.*No changes.*2 uninstalled/s,
  );
});
