import { isSecretLikeName } from './secret-names.js';

/** Whether the name of an environment variable suggests that it holds a secret. */
export function isSecretVariable(name: string): boolean {
  // The shell's own, which hold folders.
  return name !== 'PWD' && name !== 'OLDPWD' && isSecretLikeName(name);
}
