import type { Problem } from '../../core/problem.js';
import { nearest } from '../../core/text/suggest.js';
import type { Typed } from '../../objects/kinds.js';
import { namesKind } from '../../objects/kinds.js';
import type { PlanContext } from '../context/context.js';

/**
 * Warns of each entry of `dataKinds` that looks like a misspelling of the kind of a deleted object. An entry that the
 * cluster does not serve is otherwise fine, since a stack's defaults apply to all its clusters.
 */
export async function misspeltDataKinds(deleted: Typed[], { request, reader }: PlanContext): Promise<Problem[]> {
  const { dataKinds = [] } = request.settings;
  if (deleted.length === 0 || dataKinds.length === 0) return [];
  const { types } = await reader.discover();
  const kinds = deleted.map(({ kind }) => kind);
  return dataKinds
    .filter((entry) => !types.some((type) => namesKind(entry, type)))
    .flatMap((entry): Problem[] => {
      const [kind = ''] = entry.split('.');
      const meant = kinds.includes(kind) ? kind : nearest(kind, kinds);
      if (!meant) return [];
      const message = `dataKinds names ${entry}, which the cluster does not serve, so it does not protect the ${meant} that is to be deleted`;
      return [{ severity: 'warning', code: 'unknown-data-kind', message, hint: `did you mean "${meant}"?` }];
    });
}
