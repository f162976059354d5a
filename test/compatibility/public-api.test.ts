import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { runProgram } from '../../src/core/system/program.js';
import * as library from '../../src/index.js';
import { root } from '../support/checkout.js';
import { tempFolder } from '../support/temp.js';
import { describePublicApi } from './public-api.js';

let api: string;

beforeAll(async () => {
  const out = tempFolder();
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
