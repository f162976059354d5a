import yaml from 'js-yaml';
import { expandAliases, isPlainMap, MERGE, type Placeholders } from './expand.js';
import { MAX_ALIAS_VALUES, MAX_YAML_DEPTH, MAX_YAML_NODES } from './limits.js';
import type { ParserState, ReadOptions } from './read-options.js';
import { FILLER, fillEmptyItems, MAX_REPAIRS, repairAt } from './repairs.js';
import { formatFloat32, resolveScalar, type Scalar } from './scalar.js';
import { type Fault, parserError, TOO_MANY_NODES, yamlError } from './syntax-error.js';
import { resolveTagged } from './tags.js';
import { YamlTimestamp } from './timestamp.js';

// We use js-yaml only for the syntax. This schema accepts every tag, and our listener decides the value of each scalar.
const SYNTAX_ONLY = new yaml.Schema(
  (['scalar', 'sequence', 'mapping'] as const).map((kind) => new yaml.Type('', { kind, multi: true })),
);
const PLAIN_TAG = '?';
const MERGE_TAG = 'tag:yaml.org,2002:merge';
const STOP = Symbol('stop');

const COLLECTION_KEY: Fault = {
  cause: 'a map or a list is used as a key',
  hint: 'quote text such as {{ … }}; this file is not rendered as a template',
};

export function readDocuments(text: string, options: ReadOptions): unknown[] {
  let repaired = text.replace(/^\ufeff/, '');
  for (let repairs = 0; ; repairs++) {
    const reader = new Reader(repaired, options);
    try {
      return reader.read();
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      const next = repairs < MAX_REPAIRS ? repairAt(reader.text, error.mark.position) : undefined;
      if (next === undefined) throw parserError(error.reason, reader.text, error.mark, options);
      repaired = next;
    }
  }
}

class Reader {
  readonly text: string;
  private readonly hasFiller: boolean;
  private readonly options: ReadOptions;
  private readonly placeholders: Placeholders = new Map();
  private nodes = 0;
  /** For each open node, how many nodes were counted before it. */
  private readonly nodesBefore: number[] = [];
  private sawAnchor = false;
  private lastScalar = '';
  private firstDocument: unknown;

  constructor(text: string, options: ReadOptions) {
    this.text = fillEmptyItems(text);
    this.hasFiller = this.text.includes(FILLER);
    this.options = options;
  }

  read(): unknown[] {
    const { placeholders, text, options } = this;
    const documents = this.parse();
    if (!this.sawAnchor && placeholders.size === 0) return documents;
    return expandAliases(documents, { placeholders, textLength: text.length, source: options });
  }

  private parse(): unknown[] {
    const { version, observer } = this.options;
    observer?.start();
    const settings = {
      schema: SYNTAX_ONLY,
      // Lets the last of two equal keys win.
      json: version === 2,
      maxDepth: MAX_YAML_DEPTH,
      maxTotalMergeKeys: MAX_ALIAS_VALUES,
      listener: (event: string, state: unknown) =>
        event === 'close' ? this.close(state as ParserState) : this.open(state as ParserState),
    };
    try {
      return yaml.loadAll(this.text, null, settings);
    } catch (error) {
      if (error === STOP) return [this.firstDocument];
      throw error;
    }
  }

  private open(state: ParserState): void {
    this.nodesBefore.push(this.nodes);
    this.options.observer?.open(state);
  }

  private close(state: ParserState): void {
    const nodesBefore = this.nodesBefore.pop() ?? 0;
    const { result, kind, tag, anchor } = state;
    const { version, observer } = this.options;
    const plain = tag === PLAIN_TAG && typeof result === 'string' ? result : undefined;
    let key: string | undefined;
    if (++this.nodes > MAX_YAML_NODES) this.fail(TOO_MANY_NODES, state);

    if (kind !== 'scalar' && (Array.isArray(result) || isPlainMap(result))) {
      // If a map is used as a key with no colon, as in `{{ x }}`, js-yaml turns it into the text `[object Object]`.
      if (isKey(state) || '[object Object]' in result) this.fail(COLLECTION_KEY, state);
      const smaller = Array.isArray(result) ? undefined : this.options.shrink?.(result);
      if (smaller) {
        state.result = smaller;
        if (anchor !== null) state.anchorMap[anchor] = smaller;
        this.nodes = nodesBefore + Object.keys(smaller).length;
      }
    } else if (tag !== null || (kind === 'scalar' && typeof result === 'string')) {
      // js-yaml closes the first scalar of a block twice. The second time, it has the value that we gave it the first
      // time.
      let text = typeof result === 'string' ? result : kind === 'scalar' ? this.lastScalar : '';
      if (this.hasFiller) text = text === FILLER ? '' : text.replaceAll(` ${FILLER}`, '');
      this.lastScalar = text;
      if (plain === undefined && state.position >= this.text.length) text = this.withoutAddedBreak(text, state);
      let value: Scalar = text;
      if (plain !== undefined) value = resolveScalar(text, version);
      else if (tag !== null) value = this.tagged(text, tag, state);

      const mayChangeKey = value !== text || text === '<<' || this.placeholders.size > 0 || observer !== undefined;
      if (mayChangeKey && isKey(state)) key = this.keyOf(value, text, state);
      if (key !== undefined) state.result = this.entryName(key, state);
      else state.result = typeof value === 'string' ? value : this.convert(value, text, state);
      if (anchor !== null) state.anchorMap[anchor] = key ?? state.result;
    }

    if (anchor !== null) this.sawAnchor = true;
    observer?.close(state, { plain, key });
    if (state.depth === 1 && this.options.firstOnly && endsDocument(state)) {
      this.firstDocument = state.result;
      throw STOP;
    }
  }

  /** js-yaml adds a line break to the end of its input, and Go does not. This removes it from a final block scalar. */
  private withoutAddedBreak(scalar: string, { input, position }: ParserState): string {
    if (position < input.length - 1 || /[\r\n]/.test(this.text.slice(-1)) || !scalar.endsWith('\n')) return scalar;
    const shorter = scalar.slice(0, -1);
    const endsBlank = (text: string) => text.slice(text.lastIndexOf('\n') + 1).trim() === '';
    return endsBlank(this.text) && !endsBlank(shorter) ? scalar : shorter;
  }

  private tagged(text: string, tag: string, state: ParserState): Scalar {
    const value = resolveTagged(text, tag, this.options.version);
    if (value !== undefined) return value;
    const name = tag.replace(/^.*:/, '!!');
    return this.fail({ cause: `the value does not fit its tag ${name}`, hint: 'remove the tag' }, state);
  }

  private convert(value: Exclude<Scalar, string>, text: string, state: ParserState): unknown {
    const converted = this.options.convert(value, text);
    if (converted !== undefined) return converted;
    return this.fail({ cause: `${text} is a number that JSON cannot hold`, hint: 'put it in quotes' }, state);
  }

  private keyOf(value: Scalar, text: string, state: ParserState): string {
    if (this.options.version === 3 || value instanceof YamlTimestamp) return text;
    if (value === null) this.fail({ cause: 'a key is null', hint: 'put the key in quotes' }, state);
    return typeof value === 'number' ? formatFloat32(value) : String(value);
  }

  /**
   * js-yaml merges `<<` as go-yaml 3 does. In version 2 the order of the keys matters, so from the first merge on, each
   * key is replaced by a numbered placeholder.
   */
  private entryName(key: string, state: ParserState): string {
    const isMerge = key === '<<' && (state.tag === PLAIN_TAG || state.tag === MERGE_TAG);
    if (this.options.version === 3) {
      if (isMerge) state.tag = MERGE_TAG;
      return key;
    }
    if (!isMerge && this.placeholders.size === 0) return key;
    const placeholder = `\0\uffff${this.placeholders.size}`;
    this.placeholders.set(placeholder, isMerge ? MERGE : key);
    return placeholder;
  }

  private fail(fault: Fault, { line, position, lineStart }: ParserState): never {
    throw yamlError(fault, this.options, { line, column: Math.max(position - lineStart - 1, 0) });
  }
}

/** Whether a colon follows the node that just ended. */
function isKey({ input, position, lineStart, kind }: ParserState): boolean {
  let at = position;
  const blanks = kind === 'scalar' ? ' \t' : ' \t\r\n';
  while (at < input.length && blanks.includes(input.charAt(at))) at++;
  if (input[at] !== ':') return false;
  // A block ends at the next line's first character, where a colon may also begin a key such as `:a`.
  return input.charCodeAt(at + 1) <= 0x20 || (kind === 'scalar' && input.slice(lineStart, at).trim() !== '');
}

/**
 * Whether go-yaml would end the document here too. It fails on extra text that is indented as far as the top-level
 * block.
 */
function endsDocument({ input, position, lineStart }: ParserState): boolean {
  if (position >= input.length - 1 || /^(?:---|\.\.\.)\s/.test(input.slice(position, position + 4))) return true;
  const [, indent = '', first = ''] = /^(?!---|%)( *)([^\s#])/m.exec(input) ?? [];
  return '[{'.includes(first) || position - lineStart < indent.length;
}
