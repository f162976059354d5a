import path from 'node:path';
import { getAt, type Json, objectsAt, stringAt } from '../core/data/json.js';
import { findProgram } from '../core/system/program.js';
import { badAddress, displayUrl } from './address.js';
import { downloadWith } from './download-program.js';
import { helmVariables } from './helm-config.js';
import { type HelmPlugin, installedPlugins, platformCommand } from './helm-plugins.js';
import type { Services } from './services.js';
import type { Repository } from './types.js';

/** Runs the installed Helm plugin for an address's scheme, with the arguments and variables that Helm gives it. */
export async function downloadWithPlugin(address: string, access: Partial<Repository>, services: Services) {
  const { name, folder, command } = findDownloader(address);
  const env: Record<string, string | undefined> = {
    ...helmVariables(),
    HELM_BIN: process.env.HELM_BIN || findProgram('helm') || 'helm',
    HELM_PLUGIN_NAME: name,
    HELM_PLUGIN_DIR: folder,
    HELM_PLUGIN_USERNAME: access.username ?? '',
    HELM_PLUGIN_PASSWORD: access.password ?? '',
    HELM_PLUGIN_PASS_CREDENTIALS_ALL: String(access.passCredentials ?? false),
  };
  const [program = '', ...args] = command;
  // Helm expands variables in the program's path, but not in its arguments.
  const expanded = program.replace(/\$\{(\w+)\}|\$(\w+)/g, (_, a, b) => env[a ?? b] ?? process.env[a ?? b] ?? '');
  const { certFile = '', keyFile = '', caFile = '' } = access;
  const downloader = {
    description: `the Helm plugin ${name}`,
    command: path.join(folder, expanded),
    args: [...args, certFile, keyFile, caFile, address],
    env,
    installHint: 'install the plugin again with `helm plugin install`',
    failureHint: 'check the address, and the login that the plugin uses',
  };
  return downloadWith(downloader, address, services);
}

function findDownloader(address: string): { name: string; folder: string; command: string[] } {
  const scheme = address.slice(0, address.indexOf(':')).toLowerCase();
  const plugins = installedPlugins();
  for (const { folder, metadata } of plugins) {
    const command = commandFor(scheme, metadata);
    if (command.length > 0) return { name: stringAt(metadata, 'name') ?? path.basename(folder), folder, command };
  }
  const hint = plugins.flatMap((plugin) => whyUnusable(plugin, scheme))[0];
  throw badAddress(
    displayUrl(address),
    `no installed Helm plugin downloads ${scheme}:// addresses`,
    hint ?? 'install one with `helm plugin install`, or use an https://, oci:// or git:: address',
  );
}

/** Helm 3's plugins list `downloaders`. Those of Helm 4 have an `apiVersion`. */
function commandFor(scheme: string, metadata: Json | undefined): string[] {
  if (!stringAt(metadata, 'apiVersion')) {
    const downloader = objectsAt(metadata, 'downloaders').find((entry) => serves(entry, scheme));
    return stringAt(downloader, 'command')?.split(' ') ?? [];
  }
  if (!isGetterFor(scheme, metadata) || stringAt(metadata, 'runtime') !== 'subprocess') return [];
  const commands = objectsAt(metadata, 'runtimeConfig', 'protocolCommands').find((entry) => serves(entry, scheme));
  return platformCommand(objectsAt(commands, 'platformCommand'));
}

function isGetterFor(scheme: string, metadata: Json | undefined): boolean {
  return stringAt(metadata, 'type') === 'getter/v1' && serves(getAt(metadata, 'config'), scheme);
}

function serves(entry: Json | undefined, scheme: string): boolean {
  const protocols = getAt(entry, 'protocols');
  return Array.isArray(protocols) && protocols.includes(scheme);
}

function whyUnusable({ folder, metadata }: HelmPlugin, scheme: string): string[] {
  if (metadata === undefined)
    return [`install one, or correct ${path.join(folder, 'plugin.yaml')}, which is not valid`];
  if (!isGetterFor(scheme, metadata)) return [];
  return stringAt(metadata, 'runtime') === 'subprocess'
    ? [`the plugin in ${folder} has no command for this scheme and machine in protocolCommands`]
    : [`the plugin in ${folder} is WebAssembly, which keelson does not run; install one that is a program`];
}
