import { chmodSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { tryProgram, tryProgramSync } from '../../../src/core/system/program.js';
import { MAX_FILE_BYTES } from '../../../src/core/system/text-file.js';
import { tempFolder } from '../../support/temp.js';

test('a missing working folder is not taken for a missing program', async () => {
  const cwd = path.join(tempFolder(), 'gone');
  const message = `cannot run true: the folder ${cwd} does not exist`;
  await expect(tryProgram('true', [], { cwd })).rejects.toThrow(message);
  expect(() => tryProgramSync('true', [], { cwd })).toThrow(message);
});

test('a script that was saved with CRLF is not reported as missing', async () => {
  const cwd = tempFolder({ 'run.sh': '#!/bin/sh\r\necho\r\n' });
  chmodSync(path.join(cwd, 'run.sh'), 0o755);
  const error = { code: 'program-failed', hint: expect.stringContaining('LF line endings') };
  await expect(tryProgram('./run.sh', [], { cwd })).rejects.toMatchObject(error);
  await expect(tryProgram('./none.sh', [], { cwd })).rejects.toMatchObject({ code: 'program-not-found' });
});

test('output past the limit gives an error that names the limit', () => {
  const args = ['-c', String(MAX_FILE_BYTES + 1), '/dev/zero'];
  expect(() => tryProgramSync('head', args)).toThrow('head printed more than 64 MiB');
});

describe.concurrent('a program that leaves another one running', () => {
  /** The other one holds the pipes until the test ends. */
  function runLeaving(redirect: string, { onTestFinished }, options = {}) {
    const cwd = tempFolder({ running: '' });
    onTestFinished(() => rmSync(path.join(cwd, 'running')));
    const script = `(while [ -e running ]; do sleep 0.2; done) ${redirect} & head -c 300000 /dev/zero; echo note >&2`;
    return tryProgram('sh', ['-c', script], { cwd, ...options });
  }
  const whole = { exitCode: 0, stdout: '\0'.repeat(300_000), stderr: 'note\n' };

  test('ends although its standard error is held', async (context) => {
    expect(await runLeaving('>/dev/null', context)).toEqual(whole);
  });

  test('ends although its output is held, where the caller allows that', async (context) => {
    expect(await runLeaving('', context, { mayLeaveOutputOpen: true })).toEqual(whole);
  });

  test('otherwise fails, since half of a manifest would delete objects', async (context) => {
    await expect(runLeaving('', context)).rejects.toThrow('its output may be incomplete');
  });

  test('gives what the other one prints a moment later', async () => {
    expect((await tryProgram('sh', ['-c', 'echo one; (sleep 0.5; echo two) &'])).stdout).toBe('one\ntwo\n');
  });
});

test('the PATH that a program is given does not decide where it is looked for', async () => {
  const env = { PATH: tempFolder({ planted: '#!/bin/sh\n' }) };
  chmodSync(path.join(env.PATH, 'planted'), 0o755);
  expect((await tryProgram('sh', ['-c', 'echo $PATH'], { env })).stdout).toBe(`${env.PATH}\n`);
  await expect(tryProgram('planted', [], { env })).rejects.toMatchObject({ code: 'program-not-found' });
  expect(() => tryProgramSync('planted', [], { env })).toThrow('the program planted was not found');
});
