import { appendFile, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { type KeelsonError, messageOf } from '../core/errors.js';
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from './control-plane.js';
import { writeKubeconfig } from './credentials.js';
import { startNode } from './node/node.js';
import { ensurePrograms } from './programs.js';
import type { ProgramSearch } from './releases.js';

export interface SandboxOptions extends Omit<ProgramSearch, 'sites'> {
  /** The name of the kubeconfig's context. Default: `keelson-sandbox`. */
  context?: string;
  /** Log each request of users (not those of the controllers) to `auditLog`. Default: false. */
  audit?: boolean;
  /** Such as feature gates. Default: none. */
  extraApiServerFlags?: string[];
}

/** How to reach a sandbox. */
export interface SandboxAccess {
  /** The path of its own kubeconfig, which has an administrator's rights. */
  kubeconfig: string;
  context: string;
  server: string;
  /** Holds its data, credentials and logs. */
  folder: string;
  auditLog?: string;
}

interface Sandbox extends SandboxAccess {
  /**
   * Resolves when one of its programs has ended. The error is to be reported unless the sandbox was stopped on purpose.
   */
  ended: Promise<KeelsonError>;
  /** Ends its programs and removes its folder. */
  stop(): Promise<void>;
}

/** Starts a throwaway cluster: a real control plane on loopback, and a simulated node on which no container runs. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const programs = await ensurePrograms(options);
  return startSandboxIn(realpathSync(mkdtempSync(path.join(tmpdir(), 'keelson-sandbox-'))), { ...options, programs });
}

export type StartOptions = SandboxOptions & Pick<ControlPlaneOptions, 'programs' | 'onProcess'>;

/** As `startSandbox`, in a given folder, which must be empty and private. */
export async function startSandboxIn(folder: string, options: StartOptions): Promise<Sandbox> {
  const { context = 'keelson-sandbox', audit = false } = options;
  let controlPlane: ControlPlane | undefined;
  let stopNode: (() => Promise<void>) | undefined;
  const stop = async () => {
    await stopNode?.();
    await controlPlane?.stop();
    rmSync(folder, { recursive: true, force: true });
  };

  try {
    controlPlane = await startControlPlane({ ...options, folder, audit });
    const { server, authority, tokens, ended } = controlPlane;
    const kubeconfigWith = (name: string, token: string) =>
      writeKubeconfig(path.join(folder, name), { context, server, ca: authority.cert, token });
    stopNode = await startNode({
      kubeconfig: kubeconfigWith('node.kubeconfig', tokens.node),
      authority,
      onError: (error) => appendFile(path.join(folder, 'node.log'), `${messageOf(error)}\n`, () => {}),
    });
    const auditLog = audit ? path.join(folder, 'audit.log') : undefined;
    return { kubeconfig: kubeconfigWith('kubeconfig', tokens.admin), context, server, folder, auditLog, ended, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
