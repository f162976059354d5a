// A connection can die without the system knowing, as when a NAT or a load balancer forgets it.
import type { ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';

const TICK_MS = 1000;
const TICKS_BEFORE_PING = 2;
/** Soon enough that a lock can still be renewed over a new connection. */
const TICKS_BEFORE_GIVING_UP = 7;

/** Pings a session that waits for answers and hears nothing, and destroys it if the ping is not answered either. */
export function watchForSilence(session: ClientHttp2Session, socket: Socket, isWaiting: () => boolean): void {
  let [bytesRead, silentTicks] = [0, 0];
  // Ticks are counted, and not time, since nothing is read while this process is busy.
  const timer = setInterval(() => {
    if (session.destroyed) return clearInterval(timer);
    silentTicks = isWaiting() && socket.bytesRead === bytesRead ? silentTicks + 1 : 0;
    bytesRead = socket.bytesRead;
    if (silentTicks === TICKS_BEFORE_PING && !session.closed) session.ping(() => {});
    if (silentTicks < TICKS_BEFORE_GIVING_UP || session.closed) return;
    session.destroy(silence());
    socket.destroy();
  }, TICK_MS).unref();
}

export function silence(): Error {
  return Object.assign(new Error('no answer in time'), { code: 'ETIMEDOUT' });
}
