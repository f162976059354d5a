import { getAt, isJsonObject, type Json, type JsonObject, stringAt } from '../../core/data/json.js';

type Draft = '07' | '2019' | '2020';

/** A schema that is rewritten so that Ajv reads it as Helm's validator reads the original. */
export interface NormalSchema {
  root: Json;
  draft: Draft;
  /** Every schema inside it, itself included. */
  nodes: JsonObject[];
  /** References to other documents, which were taken out. */
  remoteRefs: string[];
}

const HOLD_SCHEMAS = `items prefixItems additionalItems unevaluatedItems contains additionalProperties propertyNames
  unevaluatedProperties allOf anyOf oneOf not if then else`.split(/\s+/);
const HOLD_NAMED_SCHEMAS = 'properties patternProperties definitions $defs dependencies dependentSchemas'.split(' ');
/** Extensions that Ajv would obey and Helm does not. */
const FOREIGN = ['nullable', 'discriminator', '$async', 'id', '$schema'];

/** Changes `root` in place. */
export function normalizeSchema(root: Json): NormalSchema {
  const declared = stringAt(root, '$schema') ?? '';
  const draft = /draft-0\d/.test(declared) ? '07' : declared.includes('2019-09') ? '2019' : '2020';
  const visited = new Set<JsonObject>();
  const visit = (node: Json | undefined): void => {
    if (Array.isArray(node)) node.forEach(visit);
    if (!isJsonObject(node) || visited.has(node)) return;
    visited.add(node);
    for (const keyword of FOREIGN) if (keyword in node) delete node[keyword];
    if (draft !== '07') {
      delete node.format;
    } else if ('$ref' in node) {
      for (const keyword of Object.keys(node)) if (!/^\$|^definitions$/.test(keyword)) delete node[keyword];
    }
    if (declared.includes('draft-04')) upgradeBounds(node);
    for (const keyword of HOLD_SCHEMAS) visit(node[keyword]);
    for (const keyword of HOLD_NAMED_SCHEMAS) {
      const named = node[keyword];
      if (isJsonObject(named)) Object.values(named).forEach(visit);
    }
  };
  visit(root);
  // Whatever a `$ref` points to is a schema, even if it lies under a key that is not a keyword.
  for (const { $ref } of visited) visit(resolveLocal(root, $ref));
  const nodes = [...visited];

  const ids = nodes.flatMap(({ $id }) => (typeof $id === 'string' ? $id.replace(/#.*/, '') : []));
  const remoteRefs = new Set<string>();
  for (const node of nodes) {
    const target = typeof node.$ref === 'string' ? node.$ref.replace(/#.*/, '') : '';
    if (!/^(https?|urn):/.test(target) || ids.includes(target)) continue;
    // Like Helm, accept any value for a URN that cannot be resolved.
    if (!target.startsWith('urn:')) remoteRefs.add(target);
    delete node.$ref;
  }
  return { root, draft, nodes, remoteRefs: [...remoteRefs] };
}

/** What a reference points to, if it is a plain path within the schema. */
export function resolveLocal(root: Json, ref: Json | undefined): Json | undefined {
  if (typeof ref !== 'string' || !/^#(\/[^%~]*)?$/.test(ref)) return undefined;
  return getAt(root, ...ref.split('/').slice(1));
}

/** In draft 4, `exclusiveMinimum` is a flag on `minimum`. */
function upgradeBounds(node: JsonObject): void {
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (node[flag] === true) node[flag] = node[bound];
    else delete node[flag];
  }
}
