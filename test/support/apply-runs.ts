import type { ReleaseApplyOptions } from '../../src/apply/context.js';
import { applyRelease } from '../../src/apply/release/apply-release.js';
import type { ReleaseEvent } from '../../src/core/model/events.js';
import type { KubeObject } from '../../src/core/model/object.js';
import type { ReleaseChangeSet } from '../../src/plan/types.js';
import { listRevisions } from '../../src/records/history.js';
import { admin, type Options, type TestRelease } from './release.js';

/** Applies, and gives the result together with all that was reported on the way. */
export async function carryOut(changeSet: ReleaseChangeSet, { failAfter = 0.001, ...options } = {}) {
  const events: ReleaseEvent[] = [];
  const onEvent = (event: ReleaseEvent) => {
    events.push(event);
    options.onEvent?.(event);
  };
  const result = await applyRelease(
    { ...changeSet, settings: { ...changeSet.settings, failAfter } },
    { client: admin, ...options, onEvent },
  );
  return { error: undefined, ...result, events };
}

export async function deploy(
  release: TestRelease,
  objects: KubeObject[],
  options: Options & Partial<ReleaseApplyOptions> = {},
) {
  return carryOut(await release.plan(objects, options), options);
}

export async function statuses(release: TestRelease): Promise<string> {
  return (await listRevisions(admin, release)).map(({ number, status }) => `${number} ${status}`).join(', ');
}

/** The names of a kind's objects, without those that the cluster puts into every namespace or is about to delete. */
export async function names({ namespace }: TestRelease, kind: string, apiVersion = 'v1'): Promise<string[]> {
  const { items } = await admin.list({ apiVersion, kind, namespace }, { metadataOnly: true });
  const staying = items.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
  return staying.filter((name) => name !== 'default' && name !== 'kube-root-ca.crt');
}

export function written(events: ReleaseEvent[]): string[] {
  return events.flatMap((event) => (event.type === 'object-written' ? [`${event.action} ${event.object.name}`] : []));
}
