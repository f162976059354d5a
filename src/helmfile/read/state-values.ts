import path from 'node:path';
import { getOwn } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { readTextFile } from '../../core/system/text-file.js';
import { withoutBlocking } from '../../core/system/without-blocking.js';
import { displayAddress } from '../../stack/addresses.js';
import { decryptSops } from '../../stack/sops.js';
import { type DataMap, isDataMap, parseDataMap } from '../data/data.js';
import { mergeStateValues, overwrite } from '../data/merge-values.js';
import { changedValuesIn, inTemplate } from '../format/parts.js';
import type { Entry } from '../format/readers.js';
import type { EnvironmentSpec, StateSpec } from '../format/spec.js';
import type { LoadContext } from './context.js';
import { type Environment, stateValuesOf } from './environment.js';
import { type FileRequest, locateFiles } from './files.js';
import { stateData } from './template-data.js';

interface Surroundings {
  folder: string;
  /** The environment before this list. Templates in the list see only this. */
  environment: Environment;
  context: LoadContext;
}

/** The environment after the values and secrets of one part of a state file are added. */
export async function addStateValues(spec: StateSpec, around: Surroundings): Promise<Environment> {
  const before = around.environment;
  const chosen = getOwn(spec.environments ?? {}, before.name);
  const values = await readValuesList(chosen?.values ?? [], around, chosen);
  const secrets = await readSecrets(chosen?.secrets ?? [], { ...spec, ...chosen }, around);
  return {
    ...before,
    kubeContext: before.kubeContext || chosen?.kubeContext,
    defaults: overwrite(before.defaults, await readValuesList(spec.values ?? [], around)),
    values: mergeStateValues(before.values, overwrite(values, secrets)),
  };
}

export async function readValuesList(
  entries: Entry[],
  { folder, environment, context }: Surroundings,
  { mergeStrategy, missingFileHandler }: Partial<EnvironmentSpec> = {},
): Promise<DataMap> {
  const earlierWins = mergeStrategy === 'fallback';
  let result: DataMap = {};
  const add = (values: DataMap) => {
    result = earlierWins ? mergeStateValues(values, result) : overwrite(result, values);
  };
  const data = () => stateData(environment, '', overwrite(earlierWins ? result : {}, stateValuesOf(environment)));

  for (const entry of entries) {
    const { value, place } = entry;
    if (typeof value !== 'string') {
      add(value);
      continue;
    }
    const request = { what: 'state values file', folder, place, missingFileHandler };
    for (const file of await findStateFiles(value, request, context)) {
      refuseHcl(file, entry);
      const source = readTextFile(file, request.what);
      const isTemplate = file.endsWith('.gotmpl');
      const text = isTemplate
        ? await withoutBlocking(() =>
            context.templates.render(source, { name: file, folder: path.dirname(file), data }),
          )
        : source;
      add(
        refuseEncrypted(
          inTemplate(source, text, () => parseDataMap(text, file)),
          file,
        ),
      );
      context.valuesTexts.push({ text, source, file });
      for (const problem of changedValuesIn(text, source, file)) context.report(problem);
    }
  }
  return result;
}

function refuseEncrypted(values: DataMap, file: string): DataMap {
  if (!isDataMap(values.sops) || !String(values.sops.mac).startsWith('ENC[')) return values;
  throw new KeelsonError('encrypted-values', `the state values file ${file} is encrypted with sops`, {
    file,
    hint: "list it under an environment's `secrets`",
  });
}

async function readSecrets(
  entries: Entry[],
  { missingFileHandler, missingFileHandlerConfig }: Partial<EnvironmentSpec>,
  { folder, context }: Surroundings,
): Promise<DataMap> {
  const files: string[] = [];
  for (const entry of entries) {
    const request = { what: 'secrets file', folder, place: entry.place, missingFileHandler, missingFileHandlerConfig };
    for (const file of await findStateFiles(pathOf(entry), request, context)) {
      refuseHcl(file, entry);
      files.push(file);
    }
  }
  const maps = await Promise.all(
    files.map(async (file) => parseDataMap(await decryptSops(file, context.options), file)),
  );
  return maps.reduce(overwrite, {});
}

/** State values can decide which releases are declared, so a missing file forbids pruning. */
async function findStateFiles(name: string, request: FileRequest, context: LoadContext): Promise<string[]> {
  const files = await locateFiles(name, request, context);
  if (files.length === 0) context.incomplete.push(`the ${request.what} ${displayAddress(name)} does not exist`);
  return files;
}

/** The path of an entry, in a list that allows only paths. */
export function pathOf({ value, place }: Entry): string {
  if (typeof value === 'string') return value;
  throw place.error('wrong-type', 'this list takes paths, not maps', 'put the content in a file, and name that');
}

function refuseHcl(file: string, { place }: Entry): void {
  if (!file.endsWith('.hcl')) return;
  throw place.error('unsupported', `keelson cannot read values written in HCL: ${file}`, 'write them as YAML');
}
