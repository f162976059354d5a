import { stringifyExactJson } from '../../core/data/exact-json.js';
import type { Json } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { toPlainData } from '../../core/model/plain-data.js';
import { isSecretVariable } from '../../core/model/secret-names.js';
import type { SecretSink } from '../../core/model/secrets.js';

const MARKED: unique symbol = Symbol.for('keelson.secrets');

/**
 * Marks belong to the process, not to a run: a definition is made before any run starts, may serve several, and may
 * come from another copy of keelson. They are keyed by content, so loading a stack again adds nothing.
 */
function marked(): { keys: Set<string>; values: Json[] } {
  const holder: typeof globalThis & { [MARKED]?: ReturnType<typeof marked> } = globalThis;
  holder[MARKED] ??= { keys: new Set(), values: [] };
  return holder[MARKED];
}

/** Gives `value` back, and masks it in plans and messages wherever it lands, also within a longer string. */
export function secret<T>(value: T): T {
  const data = toPlainData(value, 'the argument of secret()');
  if (data === undefined) {
    throw new KeelsonError('invalid-stack', 'secret() was given undefined', {
      hint: "for an environment variable, write secret(requiredEnv('NAME'))",
    });
  }
  const { keys, values } = marked();
  const key = stringifyExactJson(data);
  if (!keys.has(key)) values.push(data);
  keys.add(key);
  return value;
}

/** The value of an environment variable that must be set and not empty. It is masked if its name suggests a secret. */
export function requiredEnv(name: string): string {
  const value = process.env[name];
  if (typeof value === 'string' && value !== '') return isSecretVariable(name) ? secret(value) : value;
  throw new KeelsonError('missing-env', `the environment variable ${name} is ${value === '' ? 'empty' : 'not set'}`, {
    hint: `set ${name}; the stack file requires it`,
  });
}

const reportedCounts = new WeakMap<SecretSink, number>();

/** Tells a sink of the marks that it has not seen. Call it after any of the user's code has run, or failed. */
export function reportMarkedSecrets(secrets: SecretSink): void {
  const { values } = marked();
  for (const value of values.slice(reportedCounts.get(secrets))) secrets.add(value);
  reportedCounts.set(secrets, values.length);
}
