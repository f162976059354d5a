// A Secret or a value often holds a whole file, with the password as one of its settings.

import type { Json } from '../core/data/json.js';
import { attempt } from '../core/errors.js';
import { parseYamlDocuments } from '../yaml/index.js';
import { unescapeText } from './escapes.js';

const QUOTED = String.raw`"((?:[^"\\\n]|\\.){0,4096})"|'([^'\n]{0,4096})'`;
/** A line of an ini, env, properties or YAML file. Its value runs to the end. */
const LINE = /^[ \t]*(?:export |- )?([\w.-]{1,80})[ \t]*(?:=|:[ \t])[ \t]*([^\s"'].*)$/gm;
/** Within a line: a flag, a member in JSON, an attribute in XML, or a part of a connection string. */
const PAIR = RegExp(
  String.raw`(?<![\w./-])([\w.-]{1,80})(?:["']?[ \t]?[:=][ \t]*(?:${QUOTED})|=([^\s"';&,]+))|<([\w.-]{1,80})>([^<\n]+)</`,
  'g',
);

/** As in Redis's `requirepass x`, SQL's `PASSWORD 'x'`, PHP's `'password' => 'x'` and `define('PASSWORD', 'x')`. */
const APART = RegExp(
  String.raw`^[ \t]*(requirepass|masterauth)[ \t]+([^\s"']+)|(?<![\w./-])([\w.-]{1,80})(?:["'][ \t]?(?:=>|,)[ \t]*|(?<=PASSWORD|requirepass|masterauth) )(?:${QUOTED})`,
  'gm',
);
/** A statement that sets a user's password, in any case. Lower-case words count only here, since prose has them too. */
const SQL =
  /\b(?:create|alter|grant)\s[^;]{0,400}?\b(?:password|identified(?:\s+with\s+\w+)?\s+by)\s+(?:'((?:[^'\n]|''){1,4096})'|"([^"\n]{1,4096})")/gi;
/** A key with a YAML block scalar, and the first line of that block. */
const BLOCK = /^[ \t]*(?:- )?([\w.-]{1,80}):[ \t]+[|>][+-]?\r?\n[ \t]+(\S+)[ \t]*$/gm;

/** The names and values that a text sets, whatever its format. */
export function* settingsIn(text: string): Generator<[name: string, value: string, isQuoted?: boolean]> {
  for (const [, name = '', value = ''] of text.matchAll(LINE)) yield [name, value.replace(/\s#.*/, '').trim()];
  for (const [, name, double, single, bare, tag = '', content = ''] of text.matchAll(PAIR)) {
    yield [
      name ?? tag,
      double === undefined ? (single ?? bare ?? content) : unescapeText(double).text,
      (double ?? single) !== undefined,
    ];
  }
  for (const [, directive, bare, name = '', double, single = ''] of text.matchAll(APART)) {
    yield [directive ?? name, bare ?? double ?? single];
  }
  for (const [, single, double = ''] of text.matchAll(SQL)) yield ['password', single ?? double];
  for (const [, name = '', value = ''] of text.matchAll(BLOCK)) yield [name, value];
}

/** The maps and lists that a text holds as JSON or YAML. */
export function documentsIn(text: string): Json[] {
  if (!/^\s*[{[]|:\s/.test(text)) return [];
  return attempt(() => parseYamlDocuments(text))?.filter((document) => typeof document === 'object') ?? [];
}
