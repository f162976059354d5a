import { KeelsonError } from '../core/errors.js';
import type { SecretSink } from '../core/model/secrets.js';
import * as authoring from './authoring.js';
import type { StackDefinition } from './declarations/brand.js';
import { isStackDefinition } from './declarations/declare.js';
import { secretFunctions } from './declarations/secret.js';
import { StackModules } from './modules/stack-modules.js';
import { stackCodeFailure } from './resolve/failure.js';

/** Runs a stack file. Its `keelson` is always the running copy, so it need not be installed in the project. */
export async function importStackFile(file: string, secrets: SecretSink): Promise<StackDefinition> {
  const modules = new StackModules(file, { ...authoring, ...secretFunctions(secrets) });
  let exported: unknown;
  try {
    const namespace = await modules.run(file);
    exported = Object(namespace).default ?? namespace;
  } catch (cause) {
    throw stackCodeFailure(cause, file);
  }
  if (isStackDefinition(exported)) return exported;
  throw new KeelsonError('invalid-stack', 'the stack file does not export a stack', {
    file,
    hint: "write `export default defineStack({ releases: […] })`, with defineStack from 'keelson'",
  });
}
