import path from 'node:path';
import { getAt, objectsAt, stringAt } from '../../core/data/json.js';
import { findProgram, runProgram } from '../../core/system/program.js';
import { readTextFile } from '../../core/system/text-file.js';
import { helmPluginFolders } from '../../fetch/helm-config.js';
import { requireObjects } from '../../stack/empty-sources.js';
import type { Transform } from '../../stack/model.js';
import { parseYaml, toYaml } from '../../yaml/index.js';
import { parseObjects } from '../../yaml/manifest.js';
import { matchPaths } from '../data/glob.js';

interface PostRenderer {
  /** A program, as Helm 3 takes, or the name of an installed plugin, as Helm 4 does. */
  command: string;
  args: string[];
  cwd: string;
  signal?: AbortSignal;
}

/** Pipes a release's objects through a program. */
export function postRendererTransform({ command, args, cwd, signal }: PostRenderer): Transform {
  return {
    type: 'all',
    description: `the post-renderer ${command}`,
    async run(objects) {
      const isProgram = /[\\/]/.test(command) || findProgram(command);
      const [program = command, ...first] = (!isProgram && pluginCommand(command)) || [];
      const input = objects.map((object) => `---\n${toYaml(object)}`).join('');
      const installHint = 'give postRenderer the path of a program, or the name of an installed Helm plugin';
      const output = await runProgram(program, [...first, ...args.filter(Boolean)], {
        cwd,
        input,
        signal,
        installHint,
      });
      const results = parseObjects(output, { file: `the output of ${command}` });
      return objects.length > 0 ? requireObjects(results, 'its output') : results;
    },
  };
}

function pluginCommand(name: string): string[] | undefined {
  const system = process.platform === 'win32' ? 'windows' : process.platform;
  for (const file of helmPluginFolders().flatMap((folder) => matchPaths('*/plugin.yaml', folder))) {
    const plugin = parseYaml(readTextFile(file, 'Helm plugin'), { file });
    if (stringAt(plugin, 'name') !== name) continue;
    const commands = objectsAt(plugin, 'runtimeConfig', 'platformCommand');
    const chosen = commands.find(({ os }) => os === system) ?? commands.find(({ os }) => !os);
    const words = [...(stringAt(chosen, 'command')?.split(' ') ?? []), ...[getAt(chosen, 'args') ?? []].flat()];
    return words.map((word) => String(word).replace(/\$\{?HELM_PLUGIN_DIR\}?/g, () => path.dirname(file)));
  }
  return undefined;
}
