import type { Json, JsonObject } from '../../core/data/json.js';
import { attempt } from '../../core/errors.js';
import { dataFromJson, dataToJson } from '../../helmfile/data/data.js';
import { SecretReferences } from '../../helmfile/templates/secret-references.js';
import type { LoadOptions, ValueLayer } from '../../stack/model.js';
import { parseYamlDocuments } from '../../yaml/index.js';

/** One for each reading of a stack, so that a reference is resolved once even if many releases use it. */
const resolvers = new WeakMap<LoadOptions, SecretReferences>();

function resolverFor(options: LoadOptions): SecretReferences {
  const references = resolvers.get(options) ?? new SecretReferences(options);
  resolvers.set(options, references);
  return references;
}

export async function resolveReference(text: string, folder: string, options: LoadOptions): Promise<Json> {
  return dataToJson(await resolverFor(options).resolve(dataFromJson({ text }), folder)).text ?? null;
}

/** Resolves a layer's `ref+` references through vals, as a helmfile's are. Their paths are relative to `folder`. */
export async function withReferences(layer: ValueLayer, folder: string, options: LoadOptions): Promise<ValueLayer> {
  const references = resolverFor(options);
  // A file that does not parse is reported when the layers are merged.
  const documents = layer.type === 'yaml' ? attempt(() => parseYamlDocuments(layer.text)) : undefined;
  const held = layer.type === 'data' ? [layer.values, ...(layer.listEdits ?? []).map(({ items }) => items)] : documents;
  await references.resolve(dataFromJson({ held }), folder);
  return {
    ...layer,
    substitute: (values: JsonObject) => dataToJson(references.resolveNow(dataFromJson(values), folder), keepingDigits),
  };
}

function keepingDigits(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}
