import { ascending } from '../collections.js';

/** Versions and constraints as Helm reads them (the Masterminds dialect), which is not npm's. */

export const MAX_VERSION_LENGTH = 256;
export const MAX_CONSTRAINT_LENGTH = 512;
const MAX_ALTERNATIVES = 32;

export interface Version {
  major: bigint;
  minor: bigint;
  patch: bigint;
  /** Empty where there is none. */
  prerelease: string;
  metadata: string;
  original: string;
}

interface Comparison {
  operator: string;
  bound: Version;
  /** How many of the three numbers were written: `1.2` and `1.2.x` give two, `*` gives none. */
  given: number;
}

/** A version satisfies a constraint if it passes all comparisons of at least one alternative. */
export interface Constraint {
  alternatives: Comparison[][];
}

const IDENTIFIERS = String.raw`[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`;
const VERSION = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-(${IDENTIFIERS}))?(?:\+(${IDENTIFIERS}))?$`);
const SPACE = String.raw`[\t\n\f\r ]`;
const PATTERN = String.raw`v?[\dxX*|]+(?:\.[\dxX*|]+){0,2}(?:-${IDENTIFIERS})?(?:\+${IDENTIFIERS})?`;
const HYPHEN_RANGE = new RegExp(`${SPACE}*(${PATTERN})${SPACE}+-${SPACE}+(${PATTERN})${SPACE}*`, 'g');
const COMPARISON = new RegExp(`(!=|>=|=>|<=|=<|~>|[=<>~^]?)${SPACE}*(${PATTERN})(${SPACE}*,?${SPACE}*)`, 'y');
const UINT64_END = 2n ** 64n;

/** Lenient: `v1.2` and `1.02.0` are versions. */
export function parseVersion(text: string): Version | undefined {
  const match = text.length > MAX_VERSION_LENGTH ? null : VERSION.exec(text);
  if (!match) return undefined;
  const [major, minor, patch] = [BigInt(match[1] ?? 0), BigInt(match[2] ?? 0), BigInt(match[3] ?? 0)];
  const prerelease = match[4] ?? '';
  if (major >= UINT64_END || minor >= UINT64_END || patch >= UINT64_END) return undefined;
  if (/(?:^|\.)0\d+(?:\.|$)/.test(prerelease)) return undefined;
  return { major, minor, patch, prerelease, metadata: match[5] ?? '', original: text };
}

/** The normal form: three numbers and no `v`. */
export function formatVersion({ major, minor, patch, prerelease, metadata }: Version): string {
  return `${major}.${minor}.${patch}${prerelease && `-${prerelease}`}${metadata && `+${metadata}`}`;
}

/** -1, 0 or 1. Metadata does not count. */
export function compareVersions(a: Version, b: Version): number {
  const byNumbers = compareNumbers(a, b, 3);
  if (byNumbers !== 0 || a.prerelease === b.prerelease) return byNumbers;
  if (a.prerelease === '' || b.prerelease === '') return a.prerelease === '' ? 1 : -1;
  const [left, right] = [a.prerelease.split('.'), b.prerelease.split('.')];
  for (const [index, identifier] of left.entries()) {
    const other = right[index];
    if (other === undefined) return 1;
    if (identifier !== other) return compareIdentifiers(identifier, other);
  }
  return -1;
}

/** Compares only the first `count` numbers. */
function compareNumbers(a: Version, b: Version, count: number): number {
  return (
    (count > 0 ? ascending(a.major, b.major) : 0) ||
    (count > 1 ? ascending(a.minor, b.minor) : 0) ||
    (count > 2 ? ascending(a.patch, b.patch) : 0)
  );
}

function compareIdentifiers(a: string, b: string): number {
  const isNumber = (identifier: string) => /^\d+$/.test(identifier) && BigInt(identifier) < UINT64_END;
  if (isNumber(a) !== isNumber(b)) return isNumber(a) ? -1 : 1;
  return isNumber(a) ? ascending(BigInt(a), BigInt(b)) : ascending(a, b);
}

/** An empty text is not a valid constraint. Use `*` to accept every version that is not a prerelease. */
export function parseConstraint(text: string): Constraint | undefined {
  if (text.length > MAX_CONSTRAINT_LENGTH) return undefined;
  const expanded = text.includes('-') ? text.replace(HYPHEN_RANGE, '>= $1, <= $2 ') : text;
  const alternatives = expanded.split('||').map(parseAlternative);
  if (alternatives.length > MAX_ALTERNATIVES) return undefined;
  return alternatives.every((comparisons) => comparisons !== undefined) ? { alternatives } : undefined;
}

function parseAlternative(padded: string): Comparison[] | undefined {
  const text = padded.replace(/^[\t\n\f\r ]+/, '');
  const comparisons: Comparison[] = [];
  COMPARISON.lastIndex = 0;
  for (;;) {
    const match = COMPARISON.exec(text);
    if (!match) return undefined;
    const [, operator = '', pattern = '', separator = ''] = match;
    const comparison = parseComparison(operator, pattern);
    if (!comparison) return undefined;
    comparisons.push(comparison);
    if (COMPARISON.lastIndex === text.length) return separator.includes(',') ? undefined : comparisons;
    if (separator === '') return undefined;
  }
}

function parseComparison(operator: string, pattern: string): Comparison | undefined {
  const [, dotted = '', prerelease = ''] = /^v?([^-+]+)([^+]*)/.exec(pattern) ?? [];
  const numbers = dotted.split('.');
  const wildcard = numbers.findIndex((number) => /^[xX*]$/.test(number));
  const given = wildcard < 0 ? numbers.length : wildcard;
  const bound = parseVersion(`${numbers.slice(0, given).join('.') || '0'}${prerelease}`);
  return bound && { operator, bound, given };
}

/** A prerelease only satisfies an alternative that names a prerelease itself, as `>=1.20-0` does. */
export function satisfies(version: Version, constraint: Constraint): boolean {
  return constraint.alternatives.some(
    (comparisons) =>
      (version.prerelease === '' || comparisons.some(({ bound }) => bound.prerelease !== '')) &&
      comparisons.every((comparison) => holds(version, comparison)),
  );
}

// A bare `*` after an operator acts as 0.0.0 in most places. That is odd, and it is what Helm does.
function holds(version: Version, { operator, bound, given }: Comparison): boolean {
  const exact = compareVersions(version, bound);
  const upTo = (count: number) => compareNumbers(version, bound, count);
  const isPartial = given === 1 || given === 2;
  const isNear = () => exact >= 0 && ((!isPartial && isZero(bound)) || upTo(given === 1 ? 1 : 2) === 0);
  switch (operator) {
    case '<':
      return exact < 0;
    case '>=':
    case '=>':
      return exact >= 0;
    case '>':
      return (isPartial ? upTo(given) : exact) > 0;
    case '<=':
    case '=<':
      return (given === 3 ? exact : upTo(given || 2)) <= 0;
    case '!=':
      if (!isPartial) return exact !== 0;
      return upTo(given) !== 0 || (given === 2 && version.prerelease !== bound.prerelease);
    case '^':
      return exact >= 0 && upTo(bound.major > 0n || given === 1 ? 1 : bound.minor > 0n || given === 2 ? 2 : 3) === 0;
    case '~':
    case '~>':
      return isNear();
    default:
      return given === 3 ? exact === 0 : isNear();
  }
}

function isZero({ major, minor, patch }: Version): boolean {
  return major === 0n && minor === 0n && patch === 0n;
}
