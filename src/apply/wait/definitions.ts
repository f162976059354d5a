import { objectsAt, stringAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, refOf } from '../../core/model/object.js';
import { pause } from '../../core/system/abort.js';
import type { Discovery } from '../../kube/client.js';
import { isCrd } from '../../objects/kinds.js';
import type { ReleaseApplyContext } from '../context.js';
import { readinessOf } from './readiness.js';

const FIRST_PAUSE_MS = 40;
const LONGEST_PAUSE_MS = 1000;

/**
 * Waits until CRDs are established and their kinds can be used. It asks discovery, which lists a kind only then: the
 * client needs that answer anyway, and it is far smaller than the CRDs themselves.
 */
export async function waitUntilServed(context: ReleaseApplyContext, objects: KubeObject[]): Promise<void> {
  const deadline = performance.now() + context.timeout * 1000;
  let waiting = objects.filter(isCrd);
  for (let round = 0; waiting.length > 0; round++) {
    const discovery = await context.client.discover({ refresh: round > 0 });
    waiting = waiting.filter((definition) => !isServed(definition, discovery));
    if (waiting[0] === undefined || round === 0) continue;

    const delay = Math.min(FIRST_PAUSE_MS * 2 ** (round - 1), LONGEST_PAUSE_MS);
    // CRDs are large, so only the first is read. One that is refused is never served, so it becomes the first in the
    // end.
    if (delay === LONGEST_PAUSE_MS) await checkNotRefused(context, waiting[0]);
    if (performance.now() >= deadline) {
      const message = `timed out after ${context.timeout} s waiting for ${formatRef(refOf(waiting[0]))} to be established`;
      throw new KeelsonError('wait-timeout', message, {
        hint: 'look at its status, or allow more time with --timeout',
      });
    }
    await pause(delay, context.signal);
  }
}

function isServed(definition: KubeObject, discovery: Discovery): boolean {
  const spec = (...keys: string[]) => stringAt(definition, 'spec', ...keys) ?? '';
  return objectsAt(definition, 'spec', 'versions')
    .filter(({ served }) => served === true)
    .map(({ name }) => `${spec('group')}/${name}`)
    .every(
      (apiVersion) =>
        !discovery.broken.includes(apiVersion) &&
        discovery.find(apiVersion, spec('names', 'kind'))?.plural === spec('names', 'plural'),
    );
}

async function checkNotRefused(context: ReleaseApplyContext, definition: KubeObject): Promise<void> {
  const live = await context.client.get(refOf(definition));
  const readiness = live && readinessOf(live);
  if (readiness?.state !== 'failed') return;
  throw new KeelsonError('not-ready', `${formatRef(refOf(definition))} is not established: ${readiness.reason}`, {
    hint: 'give it names that no other CustomResourceDefinition of its group has',
  });
}
