import { type KubeObject, refOf } from '../../src/core/model/object.js';
import { admin, type TestRelease } from './release.js';

const CREATORS = { 'by kubectl': 'kubectl-create', 'by a backup tool': 'velero-server', "under Helm's name": 'helm' };

export const RESTORES = ['with no managedFields', ...Object.keys(CREATORS), "by an apply under Helm's name"];

/** Puts an object back as from a backup: with the same content, and without the record of who wrote it. */
export async function restore(release: TestRelease, object: KubeObject, way: string): Promise<void> {
  if (way === 'with no managedFields') {
    await release.patch(object, { metadata: { managedFields: [{}] } });
    return;
  }
  const live = await release.get(object);
  const { name, namespace, labels, annotations } = live.metadata;
  const copy = { ...live, metadata: { name, namespace, labels, annotations } };
  await admin.delete(refOf(live));
  await (way in CREATORS ? admin.create(copy, { fieldManager: CREATORS[way] }) : admin.apply(copy));
}
