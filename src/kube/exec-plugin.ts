import { type Json, parseJson, stringAt } from '../core/data/json.js';
import { attempt, KeelsonError } from '../core/errors.js';
import { tryProgram } from '../core/system/program.js';
import { parseYaml } from '../yaml/index.js';
import type { ClientCertificate, ClusterAccess, ExecPlugin } from './access.js';
import { clusterFields } from './kubeconfig-export.js';

export interface PluginOptions {
  /** Whether a login plugin may use the terminal. Default: whether standard input is one. */
  interactive?: boolean;
  /** Receives a login plugin's messages, such as an address to visit, when there is no terminal to print them on. */
  onPluginOutput?: (text: string) => void;
  signal?: AbortSignal;
}

export interface IssuedCredentials {
  token?: string;
  clientCertificate?: ClientCertificate;
  /** In epoch milliseconds. */
  expires: number;
}

export async function runExecPlugin(
  plugin: ExecPlugin,
  access: ClusterAccess,
  options: PluginOptions,
): Promise<IssuedCredentials> {
  const failure = (fault: string, hint = `check that \`kubectl --context ${access.context} version\` logs in`) =>
    new KeelsonError('login-failed', `cannot log in to ${access.context}: ${plugin.command} ${fault}`, { hint });

  const interactive = plugin.interactiveMode !== 'Never' && (options.interactive ?? process.stdin.isTTY === true);
  if (plugin.interactiveMode === 'Always' && !interactive) {
    throw failure('needs a terminal', 'run keelson in a terminal, or use credentials that need no prompt');
  }
  const cluster = plugin.provideClusterInfo ? { ...clusterFields(access), config: plugin.clusterConfig } : undefined;
  const info = JSON.stringify({
    apiVersion: plugin.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive, cluster },
  });

  const { exitCode, stdout, stderr } = await tryProgram(plugin.command, plugin.args, {
    env: { ...plugin.env, KUBERNETES_EXEC_INFO: info },
    inherit: { stdin: interactive, stderr: interactive || process.stderr.isTTY === true },
    onStderr: options.onPluginOutput,
    // It may have started a browser or an agent.
    mayLeaveOutputOpen: true,
    installHint: plugin.installHint,
    signal: options.signal,
  });
  if (exitCode !== 0) {
    const lastLines = stderr.trim().split('\n').slice(-3).join(' ');
    throw failure(`failed with exit code ${exitCode}${lastLines && `: ${lastLines}`}`);
  }

  const answer = parseAnswer(stdout);
  if (stringAt(answer, 'kind') !== 'ExecCredential' || stringAt(answer, 'apiVersion') !== plugin.apiVersion) {
    throw failure(`did not print an ExecCredential of version ${plugin.apiVersion}`);
  }
  const token = stringAt(answer, 'status', 'token');
  const cert = stringAt(answer, 'status', 'clientCertificateData');
  const key = stringAt(answer, 'status', 'clientKeyData');
  const clientCertificate = cert && key ? { cert: Buffer.from(cert), key: Buffer.from(key) } : undefined;
  if (!token && !clientCertificate) throw failure('printed neither a token nor a certificate with its key');
  const expires = Date.parse(stringAt(answer, 'status', 'expirationTimestamp') ?? '');
  return { token, clientCertificate, expires: Number.isNaN(expires) ? Number.POSITIVE_INFINITY : expires };
}

/** kubectl takes JSON or YAML. A syntax error is dropped, since it could quote the token. */
function parseAnswer(text: string): Json | undefined {
  return parseJson(text) ?? attempt(() => parseYaml(text));
}
