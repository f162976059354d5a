import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Claim, ReleaseState } from '../records/types.js';
import type { Project } from './project.js';

/** What this stack writes on the releases it installs. A stack without a name claims nothing. */
export function claimOf({ stack }: Project): Claim | undefined {
  if (stack.name === undefined) return undefined;
  const claim = { stack: stack.name, environment: stack.environment };
  return stack.file === undefined ? claim : { ...claim, entry: portablePath(stack.file) };
}

export function sameClaim(a: Claim, b: Claim): boolean {
  return a.stack === b.stack && a.environment === b.environment && a.entry === b.entry;
}

export function lacksClaim(state: ReleaseState | undefined, claim: Claim | undefined): claim is Claim {
  return claim !== undefined && !state?.claims.some((other) => sameClaim(other, claim));
}

export function otherClaims(state: ReleaseState | undefined, claim: Claim | undefined): Claim[] {
  return state?.claims.filter((other) => !claim || !sameClaim(other, claim)) ?? [];
}

export function formatClaims(claims: Claim[]): string {
  return claims
    .map(({ stack, environment, entry }) => `the stack "${stack}" in "${environment}"${entry ? ` (${entry})` : ''}`)
    .join(' and ');
}

/** A path that every checkout shares: from the top of the git repository, else the bare name. */
function portablePath(file: string): string {
  for (let folder = path.dirname(file); ; folder = path.dirname(folder)) {
    if (existsSync(path.join(folder, '.git'))) return path.relative(folder, file).split(path.sep).join('/');
    if (folder === path.dirname(folder)) return path.basename(file);
  }
}
