import { KeelsonError } from '../core/errors.js';

type RecordKind = 'Secret' | 'ConfigMap';

/** The kind of object that Helm keeps its records in, going by HELM_DRIVER. */
export function recordKind(driver = process.env.HELM_DRIVER ?? ''): RecordKind {
  if (['', 'secret', 'secrets'].includes(driver)) return 'Secret';
  if (['configmap', 'configmaps'].includes(driver)) return 'ConfigMap';
  // If keelson looked for records in the wrong place, it would plan every release as a new install.
  throw new KeelsonError('unsupported-driver', `HELM_DRIVER is "${driver}", where keelson cannot keep releases`, {
    hint: 'keelson works with the drivers "secret" and "configmap"',
  });
}
