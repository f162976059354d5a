import { KeelsonError } from '../core/errors.js';
import type { ProblemCode } from '../core/problem-codes.js';
import { MAX_ALIAS_VALUES, MAX_YAML_DEPTH, MAX_YAML_NODES } from './limits.js';

export interface YamlSource {
  /** Named in errors. */
  file?: string;
  /** The line of `file` at which the text starts. Default: 1. */
  firstLine?: number;
}

/** A place in the text, counted from 0 as the parser does. */
interface Mark {
  line: number;
  column: number;
}

export interface Fault {
  code?: ProblemCode;
  cause: string;
  hint: string;
}

export const TOO_DEEP: Fault = {
  code: 'yaml-too-deep',
  cause: `maps and lists nest more than ${MAX_YAML_DEPTH} levels deep`,
  hint: 'flatten the data, and check that no value contains itself',
};

export const TOO_MANY_ALIASES: Fault = {
  code: 'yaml-too-large',
  cause: `aliases expand to too much data (the limit is ${MAX_ALIAS_VALUES} values)`,
  hint: 'use fewer aliases of values that hold aliases themselves',
};

export const TOO_MANY_NODES: Fault = {
  code: 'yaml-too-large',
  cause: `the text holds more than ${MAX_YAML_NODES} keys and values`,
  hint: 'check that this is the file you meant',
};

const TAB: Fault = { cause: 'a tab is used for indentation', hint: 'indent with spaces' };
const QUOTE_HINT = 'check the indentation, and quote values that hold ": " or start with a special character';

/** The parser's reasons, in plain words. */
const FAULTS: [RegExp, Fault][] = [
  [/^tab characters/, TAB],
  [/maxDepth/, TOO_DEEP],
  [/maxTotalMergeKeys/, TOO_MANY_ALIASES],
  [/^duplicated mapping key/, { cause: 'this key appears twice in one map', hint: 'remove one of the two' }],
  [/^bad indentation of a mapping/, { cause: 'this does not fit into the map around it', hint: QUOTE_HINT }],
  [/^bad indentation of a sequence/, { cause: 'this does not fit into the list around it', hint: QUOTE_HINT }],
  [
    /colon is missed|multiline key/,
    { cause: 'a key here or just above is missing its ": "', hint: 'write `key: value`' },
  ],
  [/within a \w+ quoted scalar/, { cause: 'a quoted string is never closed', hint: 'add the closing quote' }],
  [/within a flow collection/, { cause: 'a [ or { is never closed', hint: 'add the closing bracket' }],
  [/^missed comma/, { cause: 'a comma or a closing bracket is missing', hint: 'check the [ or { before this place' }],
  [
    /^unknown escape/,
    { cause: 'unknown escape after a backslash', hint: 'double the backslash, or use single quotes' },
  ],
  [
    /^unidentified alias/,
    { cause: 'this alias has no anchor', hint: 'define it above, or quote a value that starts with *' },
  ],
  [/non-printable|null byte|valid JSON character/, { cause: 'the text holds a control character', hint: 'remove it' }],
  [/^end of the stream or/, { cause: 'this line does not fit the structure of the lines above it', hint: QUOTE_HINT }],
];

/** Causes that js-yaml's messages do not name. The number says how many lines after the cause the parser may fail. */
const UNSEEN_CAUSES: [RegExp, Fault, number][] = [
  [/^ *\t/, TAB, 0],
  [
    /^[ -]*(?:[\w./-]+:)?\u00a0/,
    { cause: 'this is a no-break space, as copied from a web page', hint: 'type a plain space in its place' },
    1,
  ],
  [/^`(?=``)/, { cause: 'this is a Markdown code fence', hint: 'remove the lines that start with ```' }, 0],
  [/^<(?=<{6} )/, { cause: 'a merge conflict is not resolved', hint: 'resolve it, and remove its marks' }, 1],
];

/** Explains why the parser gave up at `mark`. It never quotes the text, which may be secret. */
export function parserError(reason: string, text: string, mark: Mark, source: YamlSource): KeelsonError {
  const fault = FAULTS.find(([pattern]) => pattern.test(reason))?.[1] ?? { cause: reason, hint: QUOTE_HINT };
  if (fault.code) return yamlError(fault, source, mark);
  const lines = text.split(/\r\n?|\n/, mark.line + 1);
  for (const [pattern, unseen, linesAbove] of UNSEEN_CAUSES) {
    for (let line = mark.line; line >= Math.max(mark.line - linesAbove, 0); line--) {
      const found = pattern.exec(lines[line] ?? '');
      if (found) return yamlError(unseen, source, { line, column: found.index + found[0].length - 1 });
    }
  }
  return yamlError(fault, source, mark);
}

export function yamlError({ code, cause, hint }: Fault, source: YamlSource, mark?: Mark): KeelsonError {
  const { file, firstLine = 1 } = source;
  const place = mark && { line: mark.line + firstLine, column: mark.column + 1 };
  return new KeelsonError(code ?? 'invalid-yaml', `invalid YAML: ${cause}`, { file, ...place, hint });
}
