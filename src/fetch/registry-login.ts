import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { isJsonObject, type Json, objectAt, parseJson, stringAt } from '../core/data/json.js';
import { KeelsonError, messageOf } from '../core/errors.js';
import { tryProgram } from '../core/system/program.js';
import { readTextFile } from '../core/system/text-file.js';
import { helmRegistryConfig } from './helm-config.js';
import { isDockerHub } from './oci-address.js';
import type { Services } from './services.js';
import type { Repository } from './types.js';

export interface Login {
  username: string;
  password: string;
}

/** In Docker's convention, the user name that makes the password an OAuth refresh token. */
export const TOKEN_USER = '<token>';
const DOCKER_HUB_KEY = 'https://index.docker.io/v1/';

/**
 * The repository's own credentials, else those of its credentials file, Helm's, or Docker's. A user name without a
 * password counts for nothing: that is what a helmfile gives when the variable with the password is not set.
 */
export async function findLogin(host: string, access: Repository, services: Services): Promise<Login | undefined> {
  const { username = '', password = '', registryConfig } = access;
  if (username && password) return { username, password };
  const dockerConfig = path.join(process.env.DOCKER_CONFIG || path.join(homedir(), '.docker'), 'config.json');
  const usualFiles = [helmRegistryConfig(), dockerConfig].filter((file) => existsSync(file));
  for (const file of registryConfig ? [registryConfig, ...usualFiles] : usualFiles) {
    const login = await loginFromFile(file, host, services);
    if (login) return login;
  }
  return password ? { username, password } : undefined;
}

async function loginFromFile(file: string, host: string, services: Services): Promise<Login | undefined> {
  const config = parseJson(readTextFile(file, 'registry credentials file').trim() || '{}');
  if (!isJsonObject(config)) {
    throw new KeelsonError('bad-credentials-file', 'the registry credentials file is not a JSON object', {
      file,
      hint: 'correct it, or remove it and log in again',
    });
  }
  const helper = entryFor(host, config, 'credHelpers') ?? config.credsStore;
  const fromHelper = typeof helper === 'string' && helper ? await askHelper(helper, host, services) : undefined;
  return fromHelper ?? storedLogin(entryFor(host, config, 'auths'));
}

/** Keys are hosts, or URLs in files from older tools. */
function entryFor(host: string, config: Json, section: string): Json | undefined {
  const entries = Object.entries(objectAt(config, section) ?? {});
  const isFor = (key: string) => {
    const keyHost = key.replace(/^https?:\/\//, '').replace(/\/.*/, '');
    return keyHost.toLowerCase() === host || (isDockerHub(keyHost) && isDockerHub(host));
  };
  return (entries.find(([key]) => key === host) ?? entries.find(([key]) => isFor(key)))?.[1];
}

function storedLogin(entry: Json | undefined): Login | undefined {
  const refreshToken = stringAt(entry, 'identitytoken');
  if (refreshToken) return { username: TOKEN_USER, password: refreshToken };
  const decoded = Buffer.from(stringAt(entry, 'auth') ?? '', 'base64').toString();
  const [, username = stringAt(entry, 'username'), password = stringAt(entry, 'password')] =
    /^(.*?):(.*)$/s.exec(decoded) ?? [];
  return password ? { username: username ?? '', password } : undefined;
}

/** A helper that fails gives only a warning, because the chart may be public. */
async function askHelper(helper: string, host: string, { signal, warn }: Services): Promise<Login | undefined> {
  const program = `docker-credential-${helper}`;
  try {
    if (!/^[\w.-]+$/.test(helper)) throw new Error('that is not a valid name for a program');
    const input = isDockerHub(host) ? DOCKER_HUB_KEY : host;
    const { exitCode, stdout } = await tryProgram(program, ['get'], { input, signal, mayLeaveOutputOpen: true });
    if (exitCode !== 0 && /credentials not found/i.test(stdout)) return undefined;
    const answer = exitCode === 0 ? parseJson(stdout) : undefined;
    if (answer === undefined) throw new Error(`it gave no credentials, and the exit code ${exitCode}`);
    const password = stringAt(answer, 'Secret');
    return password ? { username: stringAt(answer, 'Username') || TOKEN_USER, password } : undefined;
  } catch (error) {
    signal?.throwIfAborted();
    warn({
      code: 'credential-helper-failed',
      message: `cannot ask ${program} for the credentials of ${host}: ${messageOf(error)}`,
      hint: "check credsStore and credHelpers in Docker's or Helm's config.json",
    });
    return undefined;
  }
}
