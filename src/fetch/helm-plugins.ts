import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { getAt, type Json, type JsonObject, stringAt } from '../core/data/json.js';
import { attempt } from '../core/errors.js';
import { isFolder } from '../core/system/folders.js';
import { readTextFile } from '../core/system/text-file.js';
import { parseYaml } from '../yaml/index.js';
import { helmPluginFolders } from './helm-config.js';

export interface HelmPlugin {
  folder: string;
  /** The content of its plugin.yaml, unless that cannot be read. */
  metadata: Json | undefined;
}

/** Go's names, where they differ from Node's. */
const GO_NAMES: Record<string, string> = { win32: 'windows', x64: 'amd64', ia32: '386', ppc64: 'ppc64le' };

/** What `helm plugin install` has installed, in Helm's order. As in Helm 4, a broken plugin does not stop the others. */
export function installedPlugins(): HelmPlugin[] {
  return helmPluginFolders()
    .filter(isFolder)
    .flatMap((parent) =>
      readdirSync(parent)
        .sort()
        .map((name) => path.resolve(parent, name, 'plugin.yaml')),
    )
    .filter(existsSync)
    .map((file) => ({
      folder: path.dirname(file),
      metadata: attempt(() => parseYaml(readTextFile(file, 'Helm plugin'))),
    }));
}

/** The program and arguments of the entry of a `platformCommand` list that fits this machine best. */
export function platformCommand(entries: JsonObject[]): string[] {
  const [os, arch] = [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name);
  const entryFor = (...wanted: (string | undefined)[]) =>
    entries.find((entry) => ['os', 'arch'].every((key, i) => (stringAt(entry, key) ?? '').toLowerCase() === wanted[i]));
  const chosen = entryFor(os, arch) ?? entryFor(os, '') ?? entryFor('', '');
  const command = stringAt(chosen, 'command');
  return command ? [...command.split(' '), ...[getAt(chosen, 'args') ?? []].flat().map(String)] : [];
}
