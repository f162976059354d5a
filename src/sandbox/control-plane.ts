import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { KeelsonError } from '../core/errors.js';
import { type Credentials, createCredentials, writeKubeconfig } from './credentials.js';
import { AUDIT_POLICY, apiServerFlags, controllerManagerFlags, ETCD_SOCKET, etcdFlags } from './flags.js';
import type { SandboxPrograms } from './programs.js';
import { type ServerProcess, startServerProcess } from './server-process.js';

const START_TIMEOUT_SECONDS = 180;
const POLL_MILLISECONDS = 50;

export interface ControlPlaneOptions {
  /** An empty, private folder for all its files. */
  folder: string;
  programs: SandboxPrograms;
  audit: boolean;
  extraApiServerFlags?: string[];
  signal?: AbortSignal;
  onProcess?: (pid: number) => void;
}

export interface ControlPlane extends Credentials {
  server: string;
  /** Resolves when one of the programs has ended. */
  ended: Promise<KeelsonError>;
  stop(): Promise<void>;
}

/** Starts etcd, the API server and the controllers, and waits until pods can be created. */
export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { folder, programs, audit, extraApiServerFlags = [], signal } = options;
  const credentials = createCredentials(folder);
  const port = await freePort();
  const server = `https://127.0.0.1:${port}`;
  const access = { server, ca: credentials.authority.cert, token: credentials.tokens.controllers };
  writeKubeconfig(path.join(folder, 'controllers.kubeconfig'), { context: 'controllers', ...access });
  if (audit) writeFileSync(path.join(folder, 'audit-policy.json'), JSON.stringify(AUDIT_POLICY));

  const processes: ServerProcess[] = [];
  let failure: KeelsonError | undefined;
  const start = (program: string, flags: string[]) => {
    const started = startServerProcess(program, flags, folder);
    processes.push(started);
    if (started.pid !== undefined) options.onProcess?.(started.pid);
    void started.ended.then((error) => {
      failure ??= error;
    });
  };
  const killAll = () => {
    for (const { kill } of processes) kill();
  };
  const stop = async () => {
    killAll();
    process.off('exit', killAll);
    await Promise.all(processes.map(({ ended }) => ended));
  };
  const deadline = Date.now() + START_TIMEOUT_SECONDS * 1000;
  const waitFor = async (what: string, isReady: () => Promise<boolean>) => {
    while (!(await isReady())) {
      if (failure) throw failure;
      if (Date.now() > deadline) {
        throw new KeelsonError('sandbox-failed', `${what} did not start within ${START_TIMEOUT_SECONDS} seconds`, {
          hint: 'try again when the machine is less busy',
        });
      }
      signal?.throwIfAborted();
      await sleep(POLL_MILLISECONDS);
    }
  };

  process.on('exit', killAll);
  try {
    start(programs.etcd, etcdFlags());
    // An API server that finds no etcd waits a whole second before it tries again.
    await waitFor('etcd', async () => existsSync(path.join(folder, ETCD_SOCKET)));
    start(programs['kube-apiserver'], [...apiServerFlags({ port, audit }), ...extraApiServerFlags]);
    await waitFor('the API server', () => answers('/readyz', access));
    start(programs['kube-controller-manager'], controllerManagerFlags());
    await waitFor('the controllers', () => answers('/api/v1/namespaces/default/serviceaccounts/default', access));
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...credentials, server, stop, ended: Promise.race(processes.map(({ ended }) => ended)) };
}

function answers(urlPath: string, { server, ca, token }: { server: string; ca: string; token: string }) {
  return new Promise<boolean>((resolve) => {
    const options = {
      ca,
      agent: false,
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(5000),
    };
    https
      .get(server + urlPath, options, (response) => resolve(response.resume().statusCode === 200))
      .on('error', () => resolve(false));
  });
}

async function freePort(): Promise<number> {
  const probe = net.createServer();
  const port = await listenOnLoopback(probe);
  await once(probe.close(), 'close');
  return port;
}

/** Lets a server listen on a free loopback port, and gives that port. */
export async function listenOnLoopback(server: net.Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as net.AddressInfo).port;
}
