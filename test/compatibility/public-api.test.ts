import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { runProgram } from '../../src/core/system/program.js';
import * as library from '../../src/index.js';
import { root } from '../support/checkout.js';
import { tempFolder } from '../support/temp.js';
import { typeErrors } from '../support/tsc.js';
import { describePublicApi } from './public-api.js';

const out = tempFolder();
let api: string;

beforeAll(async () => {
  const flags = ['--declaration', '--emitDeclarationOnly', '--removeComments', '--outDir', out];
  await runProgram(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], { cwd: root });
  api = describePublicApi(path.join(out, 'index.d.ts'));
});

// Programs depend on every line of this snapshot. Accept a difference only if all that compiled before still does.
test('the public API stays', () => expect(api).toMatchFileSnapshot('./public-api.txt'));

test('the snapshot covers all that the library exports', () => {
  const undeclared = Object.keys(library).filter(
    (name) => !new RegExp(`^(function|class|const) ${name}\\b`, 'm').test(api),
  );
  expect(undeclared).toEqual([]);
});

test('the public API has no `any`', () => expect(api.match(/.*\bany\b.*/g)).toBeNull());

test('a program may use any string as a problem code', async () => {
  const program = `import { KeelsonError, type Problem } from 'keelson';
export const own = (code: string) => new KeelsonError(code, 'no region');
export const isOwn = (found: KeelsonError | Problem) => found.code === 'no-region';`;
  expect(await typeErrors({ 'program.ts': program }, path.relative(root, path.join(out, 'index.d.ts')))).toEqual([]);
});
