import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeEach, vi } from 'vitest';
import type { ProgressEvent } from '../../src/core/model/events.js';
import { createFetcher } from '../../src/fetch/fetcher.js';
import type { FetcherOptions } from '../../src/fetch/types.js';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { programs } from '../support/programs.js';
import { tempFolder } from '../support/temp.js';

/** An empty home and cache, with none of the developer's own settings. */
function useFreshHome(): void {
  vi.unstubAllEnvs();
  for (const name of Object.keys(process.env)) {
    if (/^(?:HELM_|XDG_|DOCKER_|GIT_)|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  }
  vi.stubEnv('HOME', tempFolder());
  useFreshCache();
}

export function useFreshCache(): void {
  vi.stubEnv('KEELSON_CACHE_HOME', tempFolder());
}

useFreshHome();
beforeEach(useFreshHome);

/** A fetcher for one run, with all that it reports. */
export function run(options: Partial<FetcherOptions> = {}) {
  const secrets: unknown[] = [];
  const events: ProgressEvent[] = [];
  const fetcher = createFetcher({
    secrets: { add: (value) => void secrets.push(...[value].flat()) },
    onEvent: (event) => events.push(event),
    ...options,
  });
  const problems = () => events.flatMap((event) => (event.type === 'problem' ? [event.problem] : []));
  return { ...fetcher, secrets, events, problems };
}

export function cachedBlobs(): string[] {
  const folder = path.join(process.env.KEELSON_CACHE_HOME ?? '', 'downloads-v1', 'blobs');
  return existsSync(folder) ? readdirSync(folder) : [];
}

export const exec = promisify(execFile);

/** Gives all that Helm printed. */
export async function helm(...args: string[]): Promise<string> {
  const { stdout, stderr } = await exec(programs.helm4, args);
  return stdout + stderr;
}

export function chartYaml(name: string, version: string): string {
  return `apiVersion: v2\nname: ${name}\nversion: ${version}\n`;
}

/** A folder of archives made by `helm package`, from names such as `web 1.0.0`. */
export async function packageCharts(...charts: string[]): Promise<string> {
  const folders = charts.map((chart) => {
    const [name = '', version = ''] = chart.split(' ');
    return tempFolder({ 'Chart.yaml': chartYaml(name, version) });
  });
  const destination = tempFolder();
  await helm('package', '--destination', destination, ...folders);
  return destination;
}

const servers: http.Server[] = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

export type Handler = (request: http.IncomingMessage, response: http.ServerResponse) => unknown;

/** A server on loopback that remembers its requests. */
export async function serve(handler: Handler, tls?: https.ServerOptions) {
  const requests: http.IncomingMessage[] = [];
  const server = (tls ? https.createServer(tls) : http.createServer()).on('request', (request, response) => {
    requests.push(request);
    handler(request, response);
  });
  servers.push(server);
  const port = await listenOnLoopback(server);
  return { server, port, requests, url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}` };
}

export function filesIn(folder: string): Handler {
  return (request, response) => {
    const file = path.join(folder, decodeURIComponent(request.url?.split('?')[0] ?? ''));
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  };
}

export const LOGIN = { username: 'deployer', password: 'p@ss/w0rd' };
export const BASIC = `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`;
export const USER_INFO = `${LOGIN.username}:${encodeURIComponent(LOGIN.password)}@`;

export function behindPassword(handler: Handler): Handler {
  return (request, response) => {
    if (request.headers.authorization === BASIC) handler(request, response);
    else response.writeHead(401, { 'www-authenticate': 'Basic realm="charts"' }).end();
  };
}
