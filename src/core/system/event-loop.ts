import { setImmediate } from 'node:timers/promises';

let lastTurn = Promise.resolve();

/**
 * Waits for a turn of the event loop that no other caller has. Await it before long synchronous work: charts that
 * become ready together would else be rendered back to back, while no request is sent and no answer or signal heard.
 */
export function ownTurn(): Promise<void> {
  lastTurn = lastTurn.then(() => setImmediate());
  return lastTurn;
}
