import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { getOwn, isJsonObject, type Json } from '../../core/data/json.js';
import { re2js } from '../../core/formats/re2js.js';
import { nearest } from '../../core/text/suggest.js';
import type { NormalSchema } from './schema-normalize.js';

interface Violation {
  steps: (string | number)[];
  /** Continues the path, as in "must be string". */
  message: string;
  hint?: string;
}

/** Patterns are Go's, and a chart's pattern must not be able to stall a run. */
const goPattern = Object.assign(
  (source: string) => {
    const pattern = re2js().RE2JS.compile(source);
    return { test: (text: string) => pattern.matcher(text).find(), toString: () => source };
  },
  { code: 'goPattern' },
);

const FORMATS_HELM_CHECKS = `date time date-time duration email hostname ipv4 ipv6 uri uri-reference uri-template uuid
  json-pointer relative-json-pointer regex`.split(/\s+/);

const OPTIONS: Options = {
  strict: false,
  logger: false,
  allErrors: true,
  verbose: true,
  ownProperties: true,
  inlineRefs: false,
  multipleOfPrecision: 9,
  formats: Object.fromEntries(Object.entries(fullFormats).filter(([name]) => FORMATS_HELM_CHECKS.includes(name))),
  code: { optimize: false, regExp: goPattern },
};

const VALIDATORS = { '07': Ajv, '2019': Ajv2019, '2020': Ajv2020 };
const compiled = new WeakMap<NormalSchema, ValidateFunction>();

/** Throws if the schema itself is not valid. */
export function findViolations(schema: NormalSchema, values: Json): Violation[] {
  const { root, draft } = schema;
  if (typeof root !== 'boolean' && !isJsonObject(root)) throw new Error('it must be a JSON object');
  const validate = compiled.get(schema) ?? new VALIDATORS[draft](OPTIONS).compile(root);
  compiled.set(schema, validate);
  if (validate(values)) return [];
  const all = (validate.errors ?? []).map((error) => toViolation(error, values));
  return [...new Map(all.map((one) => [JSON.stringify(one), one])).values()];
}

function toViolation({ instancePath, keyword, params, message, parentSchema }: ErrorObject, values: Json): Violation {
  let value: Json | undefined = values;
  const steps = instancePath
    .split('/')
    .slice(1)
    .map((part) => {
      const key = part.replaceAll('~1', '/').replaceAll('~0', '~');
      const step = Array.isArray(value) ? Number(key) : key;
      value = Array.isArray(value) ? value[Number(key)] : isJsonObject(value) ? getOwn(value, key) : undefined;
      return step;
    });
  if (keyword === 'additionalProperties') {
    const meant = nearest(params.additionalProperty, Object.keys(parentSchema?.properties ?? {}));
    const hint = meant === undefined ? 'remove it' : `did you mean "${meant}"?`;
    return { steps: [...steps, params.additionalProperty], message: 'is not allowed', hint };
  }
  const hint = keyword === 'enum' ? `choose one of: ${params.allowedValues.join(', ')}` : undefined;
  return { steps, message: message ?? 'is not valid', hint };
}
