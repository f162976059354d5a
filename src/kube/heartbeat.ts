// A connection can die without the operating system noticing, as when a NAT or a load balancer drops it.
import type { ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';
import { timeoutError } from '../net/dial.js';

const TICK_MS = 1000;
const TICKS_BEFORE_PING = 2;
/** This is soon enough to renew a lock over a new connection before it expires. */
const TICKS_BEFORE_GIVING_UP = 7;

/** Pings a session that has open requests but receives no data, and destroys it if the ping is not answered either. */
export function watchForSilence(session: ClientHttp2Session, socket: Socket, isWaiting: () => boolean): void {
  let [bytesRead, silentTicks] = [0, 0];
  // We count ticks and not elapsed time, since no data is read while this process is busy.
  const timer = setInterval(() => {
    if (session.destroyed) return clearInterval(timer);
    silentTicks = isWaiting() && socket.bytesRead === bytesRead ? silentTicks + 1 : 0;
    bytesRead = socket.bytesRead;
    if (silentTicks === TICKS_BEFORE_PING && !session.closed) session.ping(() => {});
    if (silentTicks < TICKS_BEFORE_GIVING_UP || session.closed) return;
    session.destroy(timeoutError());
    socket.destroy();
  }, TICK_MS).unref();
}
