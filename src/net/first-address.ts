import dns, { type LookupAddress } from 'node:dns';
import net, { type Socket } from 'node:net';
import { onAbort, untilAborted } from '../core/system/abort.js';

const NEXT_ADDRESS_AFTER_MS = 250;

/**
 * Connects to whichever of a host's addresses answers first, as RFC 8305 describes. Node's own `autoSelectFamily` gives
 * up on an address when it starts the next, so on a slow link only the last address can succeed.
 */
export async function connectToHost(host: string, port: number, signal: AbortSignal): Promise<Socket> {
  const waiting = alternateFamilies(await untilAborted(dns.promises.lookup(host, { all: true }), signal));
  signal.throwIfAborted();
  const connecting = new Set<Socket>();
  let timer: NodeJS.Timeout | undefined;
  return new Promise((resolve, reject) => {
    const stopOthers = () => {
      clearTimeout(timer);
      stopListening();
      for (const socket of connecting) socket.destroy();
      connecting.clear();
    };
    const stopListening = onAbort(signal, () => {
      stopOthers();
      reject(signal.reason);
    });
    const tryNext = () => {
      clearTimeout(timer);
      const address = waiting.shift();
      if (address === undefined) return;
      const socket = net.connect({ host: address, port, noDelay: true, keepAlive: true });
      connecting.add(socket);
      timer = setTimeout(tryNext, NEXT_ADDRESS_AFTER_MS);
      socket.once('connect', () => {
        connecting.delete(socket);
        stopOthers();
        resolve(socket);
      });
      socket.on('error', (error) => {
        if (!connecting.delete(socket)) return;
        if (waiting.length > 0 || connecting.size > 0) return tryNext();
        stopOthers();
        reject(error);
      });
    };
    tryNext();
  });
}

/** So that a network that drops one family costs one delay, however many addresses that family has. */
function alternateFamilies(found: LookupAddress[]): string[] {
  const preferred = found.filter(({ family }) => family === found[0]?.family);
  const others = found.filter((one) => !preferred.includes(one));
  return found.flatMap((_, index) => [preferred[index], others[index]].flatMap((one) => one?.address ?? []));
}
