import { test } from 'vitest';
import { chart, defineStack, load, lock, render, values } from '../../../src/index.js';
import { expectFinding, findingsOf } from '../../support/findings.js';
import { ECHO_CHART } from '../../support/stack.js';
import { tempFolder } from '../../support/temp.js';

const cwd = tempFolder(ECHO_CHART);
const web = (options = {}) => chart({ name: 'web', chart: './chart', ...options });
const loadWith = (...releases) => load({ cwd, definition: defineStack({ releases }) });
const valuesOfWeb = async (...releases) => values(await loadWith(...releases), { release: 'web' });
const release = { name: 'web', chart: './chart' };

test.each([
  ['bad-argument', 'a file and a release', () => load({ cwd, file: 'a.ts', release }), ['`file`', '`release`']],
  ['bad-argument', 'a stack that was not loaded', () => render(defineStack({ releases: [] })), ['`load`']],
  ['bad-argument', 'no concurrency', async () => render(await loadWith(web()), { concurrency: 0 }), ['concurrency']],
  [
    'ambiguous-release',
    'a name in two namespaces',
    () => valuesOfWeb(web({ namespace: 'a' }), web({ namespace: 'b' })),
    ['a/web', 'b/web'],
  ],
  [
    'ambiguous-release',
    'a name in two clusters',
    () => valuesOfWeb(web({ context: 'eu' }), web({ context: 'us' })),
    ['--kube-context', 'eu, us'],
  ],
  ['no-lock-file', 'a lock for a single release', () => lock({ cwd, release }), ['stack file']],
])('%s: %s', async (code, _name, call, facts) => expectFinding(await findingsOf(call), code, ...facts));
