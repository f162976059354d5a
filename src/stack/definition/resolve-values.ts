import { KeelsonError } from '../../core/errors.js';
import { isJsonObject, type JsonObject } from '../../core/json.js';
import { type Replacer, toPlainData } from '../../core/plain-data.js';
import type { Location, Problem } from '../../core/problem.js';
import { formatRelease } from '../../core/release.js';
import { displayAddress, localPathOf, reportCredentials, resolveAddress } from '../addresses.js';
import type { ListEdit, Release, ValueLayer } from '../model.js';
import { readValuesFile } from '../values-file.js';
import { userCodeFailure } from './failure.js';
import { staticValues, type ValuesInput } from './schemas.js';
import type { Scope } from './scope.js';
import { reportMarkedSecrets } from './secret.js';
import { invalidStack, validate } from './validate.js';
import { isListChange, isSopsFile } from './values.js';

type Owner = Pick<Release, 'name' | 'namespace' | 'context' | 'declaredAt'>;

/** Reads, decrypts and computes a release's values. */
export async function loadLayers(entries: ValuesInput, release: Owner, scope: Scope): Promise<ValueLayer[]> {
  return (await Promise.all(entries.map((entry) => layersOf(entry, release, scope)))).flat();
}

async function layersOf(entry: ValuesInput[number], release: Owner, scope: Scope): Promise<ValueLayer[]> {
  const { fetcher, secrets } = scope.options;
  const subject = `the values of ${formatRelease(release)}`;
  try {
    if (typeof entry === 'function') {
      const { name, namespace, context, declaredAt } = release;
      const { environment, config } = scope;
      const returned = await entry({ release: { name, namespace }, environment, context, config });
      const problems: Problem[] = [];
      const description = `what a function among ${subject} returned`;
      const entries = validate(staticValues, returned, { description, declaredAt }, problems);
      if (!entries) throw invalidStack(problems);
      return await loadLayers(entries, release, scope);
    }
    if (typeof entry !== 'string' && !isSopsFile(entry)) return [dataLayer(entry, subject, release.declaredAt)];

    const address = resolveAddress(typeof entry === 'string' ? entry : entry.file, scope.folder);
    reportCredentials(address, secrets);
    if (typeof entry === 'string') return [refuseEncrypted(await readValuesFile(address, fetcher))];
    const { decryptSops } = await import('../sops.js');
    const text = await decryptSops(await localPathOf(address, fetcher), scope.options);
    return [{ type: 'yaml', text, secret: true, origin: { file: displayAddress(address) } }];
  } catch (cause) {
    scope.options.signal?.throwIfAborted();
    throw userCodeFailure(cause, `${subject} failed`, release.declaredAt);
  } finally {
    reportMarkedSecrets(secrets);
  }
}

/** Without this, the ciphertext would be deployed as the password. */
function refuseEncrypted(layer: ValueLayer): ValueLayer {
  if (layer.type !== 'yaml' || !/^\s+"?mac"?: "?ENC\[/m.test(layer.text)) return layer;
  throw new KeelsonError('encrypted-values', `the values file ${layer.origin.file} is encrypted with sops`, {
    hint: 'list it as sops(file)',
  });
}

function dataLayer(map: object, subject: string, origin: Location): ValueLayer {
  const listEdits: ListEdit[] = [];
  const liftListChange: Replacer = (value, steps) => {
    const path = steps.filter((step) => typeof step === 'string');
    if (!isListChange(value) || path.length < steps.length) return value;
    const items = toPlainData(value.items, subject);
    listEdits.push({ ...value.edit, path, items: Array.isArray(items) ? items : [] });
    return undefined;
  };
  return { type: 'data', values: plainMap(map, subject, liftListChange), listEdits, origin };
}

export function plainMap(map: object, subject: string, replace?: Replacer): JsonObject {
  const data = toPlainData(map, subject, replace);
  if (isJsonObject(data)) return data;
  throw new KeelsonError('not-plain-data', `${subject} must be a map`, { hint: 'write it as { key: value }' });
}
