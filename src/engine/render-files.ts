import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError, messageOf } from '../core/errors.js';
import type { Problem } from '../core/problem.js';
import { SecretSet } from '../mask/secret-set.js';
import { writeObjectFolder } from '../render/folder.js';
import { isLaidOutByContext } from '../render/folder-files.js';
import type { RevealOptions } from './options.js';
import { type LoadedStack, projectOf } from './project.js';
import { type RenderOptions, renderSelection, toOutput } from './render.js';
import { inRun } from './run.js';

export interface RenderFolderOptions extends RenderOptions, RevealOptions {
  /** Where the files go. */
  folder: string;
}

export interface RenderedFolder {
  /** Paths within the folder. */
  written: string[];
  /** Files of an earlier render that no longer apply. */
  removed: string[];
  problems: Problem[];
}

/** Writes one file for each object. It refuses to write a decrypted secret unless `showSecrets` is set. */
export function renderToFolder(stack: LoadedStack, options: RenderFolderOptions): Promise<RenderedFolder> {
  return inRun(projectOf(stack), options, async (run) => {
    const { cwd, declaredSecrets, options: loaded, stack: declared } = run.project;
    const { renders, problems } = await renderSelection({ ...options, command: 'template' }, run);
    const secrets = new SecretSet();
    secrets.add(declaredSecrets);
    const releases = renders.map((one) => toOutput(one, options));
    const folder = path.resolve(cwd, options.folder);
    // Rendering one cluster into the folder of several must not take the others' files away.
    const oneOfSeveral = loaded.kubeContext !== undefined && isLaidOutByContext(folder);
    const files = writeObjectFolder(folder, releases, {
      showSecrets: options.showSecrets,
      holdsSecret: (text) => secrets.foundIn(text).length > 0,
      partial: oneOfSeveral || Boolean(loaded.selectors?.length),
      byContext: oneOfSeveral || new Set(declared.releases.map(({ context }) => context)).size > 1,
    });
    return { ...files, problems };
  });
}

/** Writes a file that the user asked for, with its folders. */
export function writeOutputFile(file: string, text: string): void {
  try {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (cause) {
    const hint = 'choose a place that you may write to';
    throw new KeelsonError('file-unwritable', `cannot write ${file}: ${messageOf(cause)}`, { hint, cause });
  }
}
