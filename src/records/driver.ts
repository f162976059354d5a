import { KeelsonError } from '../core/errors.js';

type RecordKind = 'Secret' | 'ConfigMap';

/** The kind of object that Helm keeps its records in, going by HELM_DRIVER. */
export function recordKind(driver = process.env.HELM_DRIVER ?? ''): RecordKind {
  if (['', 'secret', 'secrets'].includes(driver)) return 'Secret';
  if (['configmap', 'configmaps'].includes(driver)) return 'ConfigMap';
  // Looking in the wrong place would plan every release as a fresh install.
  throw new KeelsonError('unsupported-driver', `HELM_DRIVER is "${driver}", where keelson cannot keep releases`, {
    hint: 'keelson works with the drivers "secret" and "configmap"',
  });
}
