// What no dry run of a single object can show, checked once for all releases of a cluster.

import { formatRef, refOf } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import { isError, type Problem } from '../../core/problem.js';
import type { ClusterReader } from '../../kube/client.js';
import { isKind } from '../../objects/kinds.js';
import { addressesOf, nodePortsOf } from '../predict/service-addresses.js';
import { objectError } from '../problems.js';
import type { ReleaseWork } from '../types.js';
import { bookkeepingProblems } from './own-objects.js';
import { quotaTotalProblems } from './quota-totals.js';
import { missingRights } from './rights.js';

export interface Preflight {
  problems: Problem[];
  /** They stop an apply, but not a plan: whoever applies it may be someone else. */
  missingRights: Problem[];
}

/** `works` are in the order in which they are applied. */
export async function preflight(works: readonly ReleaseWork[], reader: ClusterReader): Promise<Preflight> {
  if (works.every(({ action }) => action === 'none')) return { problems: [], missingRights: [] };
  const [rights, ofBookkeeping, ofQuotas] = await Promise.all([
    missingRights(works, reader),
    bookkeepingProblems(works, reader),
    quotaTotalProblems(works, reader),
  ]);
  const known = [...works.flatMap(({ problems }) => problems), ...ofBookkeeping].filter(isError);
  const isNews = ({ object }: Problem) =>
    !object || !known.some(({ message }) => message.includes(object) && /quota/.test(message));
  return {
    problems: [...ofBookkeeping, ...ofQuotas.filter(isNews), ...sharedNumbers(works), ...works.flatMap(emptied)],
    missingRights: rights.map((problem) => ({ ...problem, context: reader.context })),
  };
}

/** A dry run allocates nothing, so two Services pass it with one address or node port. */
function sharedNumbers(works: readonly ReleaseWork[]): Problem[] {
  const holders = new Map<string | number, string>();
  const writtenBy = ({ steps, hooks }: ReleaseWork) => [
    ...steps.flatMap(({ action, desired }) => (action !== 'none' && desired) || []),
    ...hooks.flatMap(({ objects }) => objects),
  ];
  return works.flatMap((work) =>
    writtenBy(work)
      .filter((object) => isKind(object, 'Service'))
      .flatMap((desired) => {
        const [ref, { release, context }] = [refOf(desired), work];
        return [...nodePortsOf(desired), ...addressesOf(desired)].flatMap((number) => {
          const holder = holders.get(number) ?? formatRef(ref);
          holders.set(number, holder);
          if (holder === formatRef(ref)) return [];
          const text = `asks for ${typeof number === 'number' ? 'the nodePort' : 'the clusterIP'} ${number}, as ${holder} does`;
          const problem = objectError(ref, { code: 'invalid-object', text, hint: 'only one Service can have it' });
          return { ...problem, release: formatRelease(release), context };
        });
      }),
  );
}

/** A chart may well render nothing, but so does one whose templates were misplaced. */
function emptied({ operation, steps, release, context }: ReleaseWork): Problem[] {
  const isEmpty = operation?.type === 'deploy' && operation.rendered.objects.length === 0;
  if (!isEmpty || !steps.some(({ action }) => action === 'delete')) return [];
  const message = 'it renders no object any more, so all of its objects are deleted';
  const hint = "check the chart's templates/ and its values";
  return [{ severity: 'warning', code: 'renders-nothing', message, hint, release: formatRelease(release), context }];
}
