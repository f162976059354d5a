import { setImmediate } from 'node:timers/promises';

let lastTick = Promise.resolve();

/**
 * Waits for a tick of the event loop, and gives each caller a separate one. Await it before a long synchronous task.
 * Otherwise charts that become ready together are rendered one after another, and in that time no request is sent and
 * no response or signal is handled.
 */
export function yieldToEventLoop(): Promise<void> {
  lastTick = lastTick.then(() => setImmediate());
  return lastTick;
}
