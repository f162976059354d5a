// Plans one chart through the library, on the cluster that KUBECONFIG names.
import { inspect } from 'node:util';
import type * as Keelson from '../../src/index.js';

export type Library = typeof Keelson;

export interface Trial {
  chart: string;
  valuesFile: string | undefined;
  namespace: string;
}

const CONFIG_KINDS = ['ConfigMap', 'Secret'];
const WORKLOAD_KINDS = ['Deployment', 'StatefulSet'];

/** Keeps what can be installed anywhere at no cost: configuration, and workloads that run no pods. */
function idled(object: Keelson.KubeObject, namespace: string): Keelson.KubeObject | null {
  const { kind, metadata } = object;
  const isWanted = [...CONFIG_KINDS, ...WORKLOAD_KINDS].includes(kind) && !metadata.annotations?.['helm.sh/hook'];
  if (!isWanted || (metadata.namespace || namespace) !== namespace) return null;
  delete metadata.annotations?.['helm.sh/resource-policy'];
  return WORKLOAD_KINDS.includes(kind) ? { ...object, spec: { ...Object(object.spec), replicas: 0 } } : object;
}

/** Everything that is shown of a chart whose values are `first` and then `second`, and whether it got to the change. */
export async function showLife(
  keelson: Library,
  { chart, valuesFile, namespace }: Trial,
  [first, second]: object[],
): Promise<{ shown: string[]; wasChanged: boolean }> {
  const shown: string[] = [];
  const options = {
    allowDataLoss: true,
    allowReplace: true,
    onEvent: (event: unknown) => shown.push(JSON.stringify(event)),
  };
  const load = (values: unknown, isIdle = true) => {
    const idle = {
      skipCRDs: true,
      skipHooks: true,
      transforms: [(object: Keelson.KubeObject) => idled(object, namespace)],
    };
    const layers = [...(valuesFile ? [valuesFile] : []), values];
    const release = keelson.chart({ name: 'rel', namespace, chart, values: layers, ...(isIdle && idle) });
    return keelson.load({ definition: keelson.defineStack({ releases: [release] }), offline: true });
  };
  const show = (prepared: Keelson.PreparedPlan) => {
    for (const format of ['text', 'json', 'markdown', 'html'] as const) {
      shown.push(keelson.formatPlan(prepared.plan, { format, full: true }));
    }
    return prepared;
  };
  const apply = async (prepared: Keelson.PreparedPlan) => {
    shown.push(JSON.stringify(await keelson.apply(prepared, options), null, 1));
  };

  let wasChanged = false;
  try {
    show(await keelson.plan(await load(first, false), options));
    const installing = show(await keelson.plan(await load(first), options));
    if (installing.blocked) return { shown, wasChanged };
    try {
      await apply(installing);
      wasChanged = show(await keelson.plan(await load(second), options)).hasChanges;
      // With the keys gone, only the record knows the old values.
      show(await keelson.plan(await load({}), options));
    } finally {
      await apply(show(await keelson.planDestroy(await load({}), options)));
    }
  } catch (error) {
    if (!(error instanceof keelson.KeelsonError)) throw error;
    shown.push(inspect(error, { depth: null }));
  }
  return { shown, wasChanged };
}

/** The first plan of some charts with their default values, each in a namespace of its own, as JSON. */
export async function firstPlan(keelson: Library, charts: string[], prefix: string): Promise<string> {
  const releases = charts.map((chart, index) =>
    keelson.chart({ name: chart.replace(/.*\//, ''), namespace: `${prefix}-${index}`, chart }),
  );
  const { plan } = await keelson.plan(await keelson.load({ definition: keelson.defineStack({ releases }) }));
  return keelson.formatPlan(plan, { format: 'json' });
}
