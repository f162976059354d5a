import { getOwn, isJsonObject, type Json, type JsonObject, jsonEqual } from '../../core/data/json.js';
import { re2js } from '../../core/formats/re2js.js';
import { type NormalSchema, resolveLocal } from './schema-normalize.js';

// Compiling a chart's schema with Ajv takes longer than rendering the chart. Most schemas use a few plain keywords
// and most values are valid, so those are checked directly. Ajv decides, and explains, everything else.

type Rule = Json | undefined;

const TYPES = ['null', 'boolean', 'number', 'integer', 'string', 'array', 'object'];
const MAX_DEPTH = 200;

const isSchema = (rule: Rule) => typeof rule === 'boolean' || isJsonObject(rule);
const isNumber = (rule: Rule) => typeof rule === 'number';
const isCount = (rule: Rule) => Number.isInteger(rule) && Number(rule) >= 0;
const isFlag = (rule: Rule) => typeof rule === 'boolean';
const isText = (rule: Rule) => typeof rule === 'string';
const areSchemas = (rule: Rule) => Array.isArray(rule) && rule.length > 0 && rule.every(isSchema);
const areNamedSchemas = (rule: Rule) => isJsonObject(rule) && Object.values(rule).every(isSchema);
const areDistinct = (rule: Rule): rule is Json[] => Array.isArray(rule) && new Set(rule).size === rule.length;

/** The keywords that are understood here, and the form in which each must come. */
export const WELL_FORMED: Record<string, (rule: Rule) => boolean> = {
  type: (rule) => (areDistinct(rule) ? rule : [rule]).every((type) => TYPES.some((known) => known === type)),
  enum: (rule) => areDistinct(rule) && rule.length > 0,
  const: () => true,
  default: () => true,
  required: (rule) => areDistinct(rule) && rule.every(isText),
  properties: areNamedSchemas,
  patternProperties: areNamedSchemas,
  definitions: areNamedSchemas,
  $defs: areNamedSchemas,
  additionalProperties: isSchema,
  items: isSchema,
  not: isSchema,
  allOf: areSchemas,
  anyOf: areSchemas,
  oneOf: areSchemas,
  minimum: isNumber,
  maximum: isNumber,
  minLength: isCount,
  maxLength: isCount,
  minItems: isCount,
  maxItems: isCount,
  pattern: isText,
  title: isText,
  description: isText,
  $comment: isText,
  examples: Array.isArray,
  deprecated: isFlag,
  readOnly: isFlag,
  writeOnly: isFlag,
};

/** Keywords of JSON Schema that are not understood here. A word that is in neither list has no effect on validation. */
const OTHER_KEYWORD =
  /^(\$|min|max|exclusive|unique|multipleOf|contains|content|dependen|unevaluated|additional|prefix|propertyNames|format|if$|then$|else$)/;

function isPlain({ root, nodes }: NormalSchema): boolean {
  const known = new Set<Rule>(nodes);
  const fits = (node: JsonObject, keyword: string) => {
    if (keyword === '$ref') return known.has(resolveLocal(root, node.$ref));
    if (keyword === '$id') return node === root;
    return getOwn(WELL_FORMED, keyword)?.(node[keyword]) ?? !OTHER_KEYWORD.test(keyword);
  };
  return isSchema(root) && nodes.every((node) => Object.keys(node).every((keyword) => fits(node, keyword)));
}

function hasType(value: Json, type: Rule): boolean {
  if (type === 'integer') return Number.isInteger(value);
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

function isInRange(size: number, least: Rule, most: Rule): boolean {
  return !(typeof least === 'number' && size < least) && !(typeof most === 'number' && size > most);
}

/** `true` means that the values are valid. `false` means that they are invalid, or that this check cannot tell. */
export function surelyValid(schema: NormalSchema, values: Json): boolean {
  if (!isPlain(schema)) return false;
  const sources = schema.nodes.flatMap(({ pattern, patternProperties }) => [
    ...(typeof pattern === 'string' ? [pattern] : []),
    ...Object.keys(patternProperties ?? {}),
  ]);
  try {
    const patterns = new Map([...new Set(sources)].map((source) => [source, re2js().RE2JS.compile(source)]));
    const matches = (source: string, text: string) => patterns.get(source)?.matcher(text).find() === true;
    return createCheck(schema.root, matches)(schema.root, values, 0);
  } catch {
    return false;
  }
}

function createCheck(root: Json, matches: (pattern: string, text: string) => boolean) {
  const listOf = (rule: Rule) => (Array.isArray(rule) ? rule : []);
  const mapOf = (rule: Rule) => (isJsonObject(rule) ? rule : {});

  function check(schema: Rule, value: Json, depth: number): boolean {
    if (!isJsonObject(schema)) return schema !== false;
    if (depth > MAX_DEPTH) throw new RangeError('the schema refers to itself');
    const passes = (rule: Rule, inner = value) => check(rule, inner, depth + 1);
    const { type, anyOf, oneOf, pattern } = schema;
    if (type !== undefined && ![type].flat().some((one) => hasType(value, one))) return false;
    if ('const' in schema && !jsonEqual(schema.const, value)) return false;
    if (schema.enum && !listOf(schema.enum).some((one) => jsonEqual(one, value))) return false;
    if (!passes(resolveLocal(root, schema.$ref)) || !listOf(schema.allOf).every((one) => passes(one))) return false;
    if (anyOf && !listOf(anyOf).some((one) => passes(one))) return false;
    if (oneOf && listOf(oneOf).filter((one) => passes(one)).length !== 1) return false;
    if ('not' in schema && passes(schema.not)) return false;

    if (typeof value === 'number') return isInRange(value, schema.minimum, schema.maximum);
    if (typeof value === 'string') {
      const fitsPattern = typeof pattern !== 'string' || matches(pattern, value);
      return fitsPattern && isInRange([...value].length, schema.minLength, schema.maxLength);
    }
    if (Array.isArray(value)) {
      return isInRange(value.length, schema.minItems, schema.maxItems) && value.every((x) => passes(schema.items, x));
    }
    if (!isJsonObject(value)) return true;
    if (!listOf(schema.required).every((key) => Object.hasOwn(value, String(key)))) return false;
    return Object.entries(value).every(([key, member = null]) => {
      const rules = Object.entries(mapOf(schema.patternProperties))
        .flatMap(([source, rule]) => (matches(source, key) ? [rule] : []))
        .concat(getOwn(mapOf(schema.properties), key) ?? []);
      return (rules.length > 0 ? rules : [schema.additionalProperties]).every((rule) => passes(rule, member));
    });
  }
  return check;
}
