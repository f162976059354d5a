import { expect, test } from 'vitest';
import { BOTH_WAYS } from '../../support/both-ways.js';
import { stackFile } from '../../support/stack.js';
import { writeFiles } from '../../support/temp.js';
import { ends, ours, project, succeeds, theirs } from './tools.js';

const defining = (environment: string, name: string) =>
  `environments: {default: {}, ${environment}: {}}\n---\nreleases: [{name: ${name}, chart: ./echo}]\n`;
const FILES = { 'old.yaml': defining('staging', 'old'), 'other.yaml': defining('prod', 'other') };
const stack = (body: string) => ({ 'keelson.config.ts': stackFile(`export default defineStack({ ${body} });`) });
const OLD = "helmfile({ file: 'old.yaml' })";
const TOLERANT = ['template', '-e', 'prod', '--allow-no-matching-release'];

test.each([
  ['its own release', `environments: { prod: {} }, releases: [${OLD}, chart({ name: 'web', chart: './echo' })]`],
  ['its own environments', `environments: { prod: {} }, releases: [${OLD}]`],
  ['another helmfile', `releases: [${OLD}, helmfile({ file: 'other.yaml' })]`],
])('a helmfile that lacks the environment fails a stack with %s, and the hint holds', async (_what, body) => {
  const cwd = project({ ...FILES, ...stack(body) });
  const { stderr } = await ends(1, ours(cwd, TOLERANT));
  expect(stderr).toMatch(/"prod" is not defined in old\.yaml \[unknown-environment\].*environment: 'default'/s);
  writeFiles(cwd, stack(body.replace("'old.yaml'", "'old.yaml', environment: 'default'")));
  expect((await succeeds(ours(cwd, TOLERANT))).stdout).toContain('name: old');
});

test('a helmfile by itself exits as helmfile does', async () => {
  const cwd = project(FILES);
  for (const args of [TOLERANT, TOLERANT.slice(0, -1)]) {
    const { exitCode } = await theirs(cwd, ['-f', 'old.yaml', ...args]);
    for (const [, tool] of BOTH_WAYS) expect((await tool(cwd, ['-f', 'old.yaml', ...args])).exitCode).toBe(exitCode);
  }
});
