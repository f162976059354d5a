import { getOwn } from '../../core/data/json.js';
import { isSecretVariable } from '../../core/model/secret-names.js';
import type { SecretSink } from '../../core/model/secrets.js';

/** Reads an environment variable, and reports its value as a secret if its name suggests one. */
export function readVariable(name: string, secrets: SecretSink): string | undefined {
  const value = getOwn(process.env, name);
  if (value && isSecretVariable(name)) secrets.add(value);
  return value;
}
