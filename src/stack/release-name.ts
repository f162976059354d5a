import { KeelsonError } from '../core/errors.js';
import type { Location } from '../core/problem.js';

/** Helm's limit, which leaves room for suffixes in the names of objects. */
export const MAX_RELEASE_NAME_LENGTH = 53;
const MAX_NAMESPACE_LENGTH = 63;
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

export const RELEASE_NAME_RULE = `at most ${MAX_RELEASE_NAME_LENGTH} lower-case letters, digits, "-" and ".", with a letter or digit at each end`;
export const NAMESPACE_RULE = `at most ${MAX_NAMESPACE_LENGTH} lower-case letters, digits and "-", with a letter or digit at each end`;

export function isReleaseName(name: string): boolean {
  return name.length <= MAX_RELEASE_NAME_LENGTH && name.split('.').every((label) => DNS_LABEL.test(label));
}

export function isNamespaceName(name: string): boolean {
  return name.length <= MAX_NAMESPACE_LENGTH && DNS_LABEL.test(name);
}

export function checkReleaseName(name: string, location: Location = {}): void {
  if (isReleaseName(name)) return;
  throw new KeelsonError('bad-release-name', `${JSON.stringify(name)} cannot be the name of a release`, {
    ...location,
    hint: `use ${RELEASE_NAME_RULE}`,
  });
}

export function checkNamespaceName(name: string | undefined, location: Location = {}): void {
  if (name === undefined || isNamespaceName(name)) return;
  throw new KeelsonError('bad-namespace', `${JSON.stringify(name)} cannot be the name of a namespace`, {
    ...location,
    hint: `use ${NAMESPACE_RULE}`,
  });
}
