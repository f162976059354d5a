import { formatPath } from '../core/data/field-path.js';
import { isSecretLikeName } from '../core/model/secret-names.js';
import type { Problem } from '../core/problem.js';
import { type Outline, outlineDocuments } from './outline.js';
import { DIALECTS, type Dialect } from './parse.js';
import { type GoYamlVersion, resolveScalar } from './scalar.js';
import type { YamlSource } from './syntax-error.js';

/** Matches every text that could cause a warning, so that most files are not parsed a second time. */
const SUSPECT =
  /(?<![\w.]|\w-)(?:0\d|\d+\.\d*0(?![\w.-])|[\d.]+[eE][-+]?\d|\d{16}|(?:[yYnN]|NO)\b|(?:on|off|yes|no) *:)/i;
const NAMES_A_VERSION = /(?:tag|version|release|revision)s?$/i;
const NAMES_FILE_MODE = /mode|perm|mask/i;

/**
 * Warns where YAML reads something other than what was typed, as with `tag: 1.10`.
 * The warnings quote the values, so this is not for decrypted secrets.
 */
export function findChangedScalars(text: string, options: YamlSource & { dialect?: Dialect } = {}): Problem[] {
  if (!SUSPECT.test(text)) return [];
  const { dialect = 'helm', file } = options;
  const { version } = DIALECTS[dialect];
  const problems: Problem[] = [];

  function visit(node: Outline, steps: (string | number)[]): void {
    const warn = (what: string, typed: string, read: unknown) => {
      const path = formatPath(steps);
      // Masking knows only the parsed value of a password, so it would not hide the text as it was typed.
      const isSecret = what === 'value' && isSecretLikeName(key);
      const message = `${path}: YAML reads ${isSecret ? `the value as a ${typeof read}` : `the ${what} ${typed} as ${read}`}`;
      const hint = `write ${isSecret ? 'it' : `"${typed}"`} in quotes to keep it as typed`;
      problems.push({ severity: 'warning', code: 'yaml-changed-value', message, hint, file, line: node.line, path });
    };
    const { plain, plainKey, members = [] } = node;
    const key = steps.findLast((step) => typeof step === 'string') ?? '';
    if (plainKey !== undefined && plainKey !== key) warn('key', plainKey, key);
    const read =
      plain === undefined ? undefined : surprisingValue(plain, { key, isItem: key !== steps.at(-1) }, version);
    if (plain !== undefined && read !== undefined) warn('value', plain, read);
    for (const [step, member] of members) visit(member, [...steps, step]);
  }

  for (const outline of outlineDocuments(text, dialect, options)) if (outline.members) visit(outline, []);
  return problems;
}

/**
 * The value that YAML reads for `typed`. It is `undefined` if the author surely meant that, as with `cpu: 1.0` or
 * `mode: 0644`.
 */
function surprisingValue(
  typed: string,
  { key, isItem }: { key: string; isItem: boolean },
  version: GoYamlVersion,
): boolean | number | undefined {
  const value = resolveScalar(typed, version);
  if (typeof value === 'boolean') return typed.length === 1 || typed === 'NO' ? value : undefined;
  if (typeof value !== 'bigint' && typeof value !== 'number') return undefined;
  const read = Number(value);
  if (String(read) === typed) return undefined;
  const surprises =
    NAMES_A_VERSION.test(key) ||
    (/^0\d+$/.test(typed) && !NAMES_FILE_MODE.test(key)) ||
    (/^[1-9]\d*\.[1-9]\d*0$/.test(typed) && !isItem) ||
    /^\d+[eE]\d+$/.test(typed) ||
    (/^\d+$/.test(typed) && !Number.isSafeInteger(read));
  return surprises ? read : undefined;
}
