import { mkdirSync } from 'node:fs';
import { createJiti } from 'jiti';
import { KeelsonError } from '../core/errors.js';
import { cacheFolder } from '../core/system/cache-folder.js';
import { readBytes } from '../core/system/text-file.js';
import * as authoring from './authoring.js';
import type { StackDefinition } from './declarations/brand.js';
import { isStackDefinition } from './declarations/declare.js';
import { stackCodeFailure } from './resolve/failure.js';

/** Runs a stack file. Its `keelson` is always the running copy, so it need not be installed in the project. */
export async function importStackFile(file: string): Promise<StackDefinition> {
  checkEncoding(file);
  const jiti = createJiti(file, {
    virtualModules: { keelson: authoring },
    fsCache: compileCache(),
    moduleCache: false,
  });
  let exported: unknown;
  try {
    exported = await jiti.import(file, { default: true });
  } catch (cause) {
    throw stackCodeFailure(cause, file);
  }
  if (isStackDefinition(exported)) return exported;
  throw new KeelsonError('invalid-stack', 'the stack file does not export a stack', {
    file,
    hint: "write `export default defineStack({ releases: […] })`, with defineStack from 'keelson'",
  });
}

function checkEncoding(file: string): void {
  if (!readBytes(file, 'stack file').subarray(0, 4).includes(0)) return;
  throw new KeelsonError('bad-encoding', 'the stack file is not UTF-8 text', { file, hint: 'save it as UTF-8' });
}

/** Private to the user, since it holds their source. Without it a load is only slower. */
function compileCache(): string | false {
  const folder = cacheFolder('stack-files');
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  } catch {
    return false;
  }
}
