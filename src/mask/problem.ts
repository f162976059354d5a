import type { Problem } from '../core/problem.js';
import { maskPath } from './path.js';
import type { SecretSet } from './secret-set.js';

export function maskProblem(problem: Problem, secrets: SecretSet): Problem {
  const { message, hint, object, path, file } = problem;
  return {
    ...problem,
    message: secrets.maskText(message),
    ...(hint && { hint: secrets.maskText(hint) }),
    ...(object && { object: secrets.maskName(object) }),
    ...(path && { path: maskPath(path, secrets) }),
    ...(file && { file: secrets.maskName(file) }),
  };
}
