// The kinds that a stack says hold data, each as `Kind` or `Kind.group`.
import { groupOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { nearest } from '../../core/text/suggest.js';
import type { Typed } from '../../objects/kinds.js';
import type { PlanContext } from '../context/context.js';

function names(entry: string, { apiVersion, kind }: Typed): boolean {
  return [kind, `${kind}.${groupOf(apiVersion)}`].some((name) => name.toLowerCase() === entry.toLowerCase());
}

export function isDataKind(object: Typed, { request }: PlanContext): boolean {
  return request.settings.dataKinds?.some((entry) => names(entry, object)) === true;
}

/**
 * Warns of each entry that looks like a slip for the kind of an object that is to be deleted. An entry that is merely
 * not served is none: a stack's defaults are for all its clusters.
 */
export async function misspeltDataKinds(deleted: Typed[], { request, reader }: PlanContext): Promise<Problem[]> {
  const { dataKinds = [] } = request.settings;
  if (deleted.length === 0 || dataKinds.length === 0) return [];
  const { types } = await reader.discover();
  const kinds = deleted.map(({ kind }) => kind);
  return dataKinds
    .filter((entry) => !types.some((type) => names(entry, type)))
    .flatMap((entry): Problem[] => {
      const [kind = ''] = entry.split('.');
      const meant = kinds.includes(kind) ? kind : nearest(kind, kinds);
      if (!meant) return [];
      const message = `dataKinds names ${entry}, which the cluster does not serve, so it does not protect the ${meant} that is to be deleted`;
      return [{ severity: 'warning', code: 'unknown-data-kind', message, hint: `did you mean "${meant}"?` }];
    });
}
