import path from 'node:path';
import { expect, test } from 'vitest';
import { tryProgram, tryProgramSync } from '../../../src/core/system/program.js';
import { MAX_FILE_BYTES } from '../../../src/core/system/text-file.js';
import { tempFolder } from '../../support/temp.js';

test('a missing working folder is not taken for a missing program', async () => {
  const cwd = path.join(tempFolder(), 'gone');
  const message = `cannot run true: the folder ${cwd} does not exist`;
  await expect(tryProgram('true', [], { cwd })).rejects.toThrow(message);
  expect(() => tryProgramSync('true', [], { cwd })).toThrow(message);
});

test('output past the limit gives an error that names the limit', () => {
  const args = ['-c', String(MAX_FILE_BYTES + 1), '/dev/zero'];
  expect(() => tryProgramSync('head', args)).toThrow('head printed more than 64 MiB');
});
