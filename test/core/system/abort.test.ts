import { expect, onTestFinished, test, vi } from 'vitest';
import { pause } from '../../../src/core/system/abort.js';

test("any number of programs may listen to a run's signal without Node warning of a leak", async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { signal } = new AbortController();
  await pause(0, signal);
  for (let program = 0; program < 20; program++) signal.addEventListener('abort', () => {});
  expect(warn).not.toHaveBeenCalled();
});
