import dns from 'node:dns';
import net from 'node:net';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { connectToHost } from '../../src/net/first-address.js';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';

afterEach(() => vi.restoreAllMocks());

/** A host whose addresses never answer, until the test connects or fails their sockets. */
function hostWith(...addresses: string[]) {
  const found = addresses.map((address) => ({ address, family: net.isIP(address) }));
  vi.spyOn(dns.promises, 'lookup').mockResolvedValue(found as never);
  const tried = new Map<string, net.Socket>();
  vi.spyOn(net, 'connect').mockImplementation((({ host }) => tried.set(host, new net.Socket()).get(host)) as never);
  const controller = new AbortController();
  return { tried, controller, connected: connectToHost('host.test', 443, controller.signal) };
}

test('a slow first address still wins after the others were started', async () => {
  const server = net.createServer((socket) => socket.end());
  onTestFinished(() => void server.close());
  const port = await listenOnLoopback(server);
  const { tried, connected } = hostWith('2001:db8::1', '2001:db8::2', '192.0.2.1');
  await expect.poll(() => [...tried.keys()], { timeout: 20_000 }).toEqual(['2001:db8::1', '192.0.2.1', '2001:db8::2']);
  const [first, ...others] = tried.values();
  first?.connect(port, '127.0.0.1').resume();
  expect(await connected).toBe(first);
  expect(others.map(({ destroyed }) => destroyed)).toEqual([true, true]);
});

test('it fails only once every address has failed', async () => {
  const { tried, connected } = hostWith('192.0.2.1', '192.0.2.2');
  await expect.poll(() => tried.size, { timeout: 20_000 }).toBe(2);
  tried.get('192.0.2.2')?.destroy(new Error('no route'));
  tried.get('192.0.2.1')?.destroy(new Error('refused'));
  await expect(connected).rejects.toThrow('refused');
});

test('an abort closes what is still connecting', async () => {
  const { tried, controller, connected } = hostWith('192.0.2.1');
  await expect.poll(() => tried.size).toBe(1);
  controller.abort(new Error('interrupted'));
  await expect(connected).rejects.toThrow('interrupted');
  expect(tried.get('192.0.2.1')?.destroyed).toBe(true);
});
