import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { JsonObject } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { inTempFolder } from '../../core/system/temp-folder.js';
import { runKustomize } from '../../stack/kustomize.js';
import { toYaml } from '../../yaml/index.js';
import type { LoadContext } from '../read/context.js';
import type { State } from '../read/environment.js';

const FLAGS = ['--load-restrictor=LoadRestrictionsNone', '--enable-alpha-plugins', '--enable-helm'];

/** Builds a kustomization that applies `edits` to a folder, with the same flags that helmfile gives to kustomize. */
export function buildKustomization(
  { folder, edits }: { folder?: string; edits: JsonObject },
  state: State,
  context: LoadContext,
): Promise<KubeObject[]> {
  const program =
    context.options.kustomizeBinary || process.env.HELMFILE_KUSTOMIZE_BINARY || state.spec.kustomizeBinary;
  return inTempFolder(async (wrapper) => {
    const kustomization = folder ? { ...edits, resources: [path.relative(wrapper, folder)] } : edits;
    await writeFile(path.join(wrapper, 'kustomization.yaml'), toYaml(kustomization));
    const { signal } = context.options;
    return runKustomize(wrapper, { name: folder, program, flags: FLAGS, cwd: state.folder, signal });
  });
}

/**
 * Runs kustomize transformers. The objects may hold secrets, so they must not be written to disk. kustomize cannot read
 * standard input, so it fetches them from a server on the loopback address.
 */
export async function runTransformers(
  { objects, transformers }: { objects: KubeObject[]; transformers: string[] },
  state: State,
  context: LoadContext,
): Promise<KubeObject[]> {
  const { createServer } = await import('node:http');
  const texts = [objects.map((object) => toYaml(object)).join('---\n'), ...transformers];
  const served = new Map(texts.map((text) => [`/${randomUUID()}.yaml`, text]));
  const server = createServer((request, response) => {
    const text = served.get(request.url ?? '');
    response.writeHead(text === undefined ? 404 : 200).end(text);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const address = server.address();
    const [resources, ...rest] = [...served.keys()].map(
      (name) => `http://127.0.0.1:${typeof address === 'object' && address?.port}${name}`,
    );
    return await buildKustomization({ edits: { resources: [resources ?? ''], transformers: rest } }, state, context);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
