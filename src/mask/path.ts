import { formatPath, type PathStep, stepsOf } from '../core/data/field-path.js';
import type { SecretSet } from './secret-set.js';

/** Masks the keys in a path, so that it stays a path. */
export function maskPath(path: string, secrets: SecretSet): string {
  if (secrets.maskName(path) === path) return path;
  const maskStep = (step: PathStep): PathStep => {
    if (typeof step === 'number') return step;
    if (typeof step === 'string') return secrets.maskName(step);
    return { keys: step.keys.map(([name, value]) => [name, secrets.maskName(String(value))]) };
  };
  // A secret with dots in it may have been taken for several keys.
  return secrets.maskName(formatPath(stepsOf(path).map(maskStep)));
}
