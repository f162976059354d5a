import { randomUUID } from 'node:crypto';
import { stepsOf } from '../../core/data/field-path.js';
import { isJsonObject, type Json, mapValues } from '../../core/data/json.js';
import { attempt, KeelsonError } from '../../core/errors.js';
import type { Replacer } from '../../core/model/plain-data.js';
import { valueAt } from '../../objects/paths.js';
import { displayAddress, localPathOf, reportCredentials, resolveAddress } from '../../stack/addresses.js';
import { parseYamlDocuments } from '../../yaml/index.js';
import { type DeferredSource, isDeferred } from '../declarations/deferred.js';
import type { Scope } from './scope.js';

/** Lets the user's data be copied at once, and the deferred values in it be read later. */
export class DeferredValues {
  readonly #key = randomUUID();
  readonly #sources: DeferredSource[] = [];

  /** For `toPlainData`: leaves a placeholder for each deferred value. */
  readonly hold: Replacer = (value) =>
    isDeferred(value) ? { [this.#key]: this.#sources.push(value.source) - 1 } : value;

  get isEmpty(): boolean {
    return this.#sources.length === 0;
  }

  /** Reads the values, and gives a function that copies data with each in place of its placeholder. */
  async read(scope: Scope): Promise<<Data extends Json>(data: Data) => Data> {
    const values = await Promise.all(this.#sources.map((source) => readValue(source, scope)));
    const fill = (data: Json | undefined): Json | undefined => {
      if (Array.isArray(data)) return data.map(fill) as Json[];
      if (!isJsonObject(data)) return data;
      return Object.hasOwn(data, this.#key) ? values[Number(data[this.#key])] : mapValues(data, fill);
    };
    return (data) => fill(data) as typeof data;
  }
}

async function readValue(source: DeferredSource, scope: Scope): Promise<Json> {
  const { value, subject } =
    source.from === 'sopsValue' ? await readFromSops(source, scope) : await readFromVals(source.reference, scope);
  scope.options.secrets.add(value);
  const type = typeOf(value);
  if (type === source.type) return value;
  const hint =
    typeof value === 'object'
      ? 'name one string, number or boolean'
      : `store it as a ${source.type}, or pass '${type}' as the last argument of ${source.from}()`;
  throw new KeelsonError(
    'wrong-type',
    `${subject} is ${value === null ? 'empty' : `a ${type}`}, not a ${source.type}`,
    { hint },
  );
}

function typeOf(value: Json): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'list' : 'map';
  return typeof value === 'bigint' ? 'number' : typeof value;
}

async function readFromSops({ file, path }: { file: string; path: string }, { folder, options }: Scope) {
  const address = resolveAddress(file, folder);
  reportCredentials(address, options.secrets);
  const { decryptSops } = await import('../../stack/sops.js');
  const text = await decryptSops(await localPathOf(address, options.fetcher), options);
  // A syntax error would quote the decrypted text.
  const documents = attempt(() => parseYamlDocuments(text)) ?? [];
  const value = documents.map((document) => valueAt(document, stepsOf(path))).findLast((one) => one !== undefined);
  const shown = displayAddress(address);
  if (value !== undefined) return { value, subject: `${path} in ${shown}` };
  throw new KeelsonError('missing-key', `${shown} has no ${path}`, {
    hint: documents.some(isJsonObject)
      ? 'correct the path, or add the value with `sops edit`'
      : 'sopsValue() reads a YAML or JSON file that holds a map',
  });
}

async function readFromVals(reference: string, { folder, options }: Scope) {
  const { resolveReference } = await import('./references.js');
  return { value: await resolveReference(reference, folder, options), subject: `what vals gives for ${reference}` };
}
