// What a CRD tells about the status that its instances will get.
import { getAt, objectAt, objectsAt, stringAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { schemaOf, versionsOf } from '../../objects/crd-schema.js';
import { readCrd } from '../../plan/predict/served-schema.js';
import { PHASE_FIELDS, READY_CONDITIONS } from './custom-resources.js';

export interface ExpectedStatus {
  /** The conditions that `kubectl get` shows for the kind. Its controller is sure to set them. */
  conditions: string[];
  /** How old an instance without a status must be to count as ready. */
  graceSeconds: number;
}

/** Many kinds declare a status that nothing ever writes, so every wait for a status has a time limit. */
const GRACE_SECONDS = { impossible: 0, unknown: 10, declared: 30 };
const UNKNOWN: ExpectedStatus = { conditions: [], graceSeconds: GRACE_SECONDS.unknown };
/** Kong shows `Programmed` for its plugins, and does not set it. */
const SURE_CONDITIONS = READY_CONDITIONS.filter((type) => type !== 'Programmed');

export async function readExpectedStatus(object: KubeObject, reader: ClusterReader): Promise<ExpectedStatus> {
  const crd = await readCrd(object, reader).catch(unlessForbidden);
  return crd ? expectedStatus(crd, object.apiVersion.split('/')[1]) : UNKNOWN;
}

export function expectedStatus(crd: KubeObject, versionName: string | undefined): ExpectedStatus {
  const version = versionsOf(crd).find(({ name }) => name === versionName);
  const schema = schemaOf(crd, versionName);
  const status = objectAt(schema, 'properties', 'status');
  // The server prunes a status that the schema has no place for.
  if (!status && !schema?.['x-kubernetes-preserve-unknown-fields']) {
    return { conditions: [], graceSeconds: GRACE_SECONDS.impossible };
  }
  const shown = objectsAt(version, 'additionalPrinterColumns').map(
    (column) => /^\.status\.conditions\[\?\(@\.type ?== ?["'](\w+)["']/.exec(stringAt(column, 'jsonPath') ?? '')?.[1],
  );
  const isDeclared = ['conditions', 'observedGeneration', ...PHASE_FIELDS].some((key) =>
    getAt(status, 'properties', key),
  );
  return {
    conditions: SURE_CONDITIONS.filter((type) => shown.includes(type)),
    graceSeconds: isDeclared ? GRACE_SECONDS.declared : GRACE_SECONDS.unknown,
  };
}
