// A chart is made of parts. Each has a few variants, between which upgrades and hand edits move.
import fc from 'fast-check';
import { labelFor } from '../cluster/admission.js';
import type { Data } from '../data.js';
import { all, type Draw, joined, listOf, pick, sample, some, sometimes, weighted } from '../draw.js';
import { crdOf, type Shape, shapes, widgetsOf } from './crds.js';
import { claimSpec, KINDS, objectsOf } from './kinds.js';

export interface Variant {
  objects: Data[];
  /** What goes into the second release, and only in a sequence that has one. */
  dependents?: Data[];
  /** What goes into the chart's `crds/`. */
  crds?: Data[];
  /** Annotations that make the last object a hook. */
  hook?: Record<string, string>;
  /** In a sequence with two releases, it belongs to the second. */
  inSecond?: true;
}

export interface Part {
  name: string;
  variants: Variant[];
  /** The chart has it twice, under two names. */
  twice?: true;
  /** The first chart does not have it. */
  later?: true;
  /** A CRD that the cluster has already. */
  installedCrd?: Data;
}

const VARIANTS = 3;
const POOLED_CRDS = 8;

const EVENTS = ['install', 'upgrade', 'rollback', 'delete'].flatMap((verb) => [`pre-${verb}`, `post-${verb}`]);
const hook = joined(
  all({
    'helm.sh/hook': fc.oneof(
      pick('pre-install,pre-upgrade', 'post-install,post-upgrade'),
      fc.subarray(EVENTS, { minLength: 1, maxLength: 3 }).map(String),
    ),
  }),
  some({
    'helm.sh/hook-weight': pick('-1', '5'),
    'helm.sh/hook-delete-policy': pick('before-hook-creation', 'before-hook-creation,hook-succeeded'),
  }),
);

/** Some parts are always hooks, some change sides, and most never are. */
function variantsOf(content: Draw): Draw {
  const variants = (role: Draw) =>
    all({ variants: listOf(joined(content, role, sometimes(4, pick({ inSecond: true }))), VARIANTS, VARIANTS) });
  return weighted([10, variants(pick({}))], [1, variants(all({ hook }))], [1, variants(some({ hook }))]);
}

const objects = (...draws: Draw[]) => all({ objects: fc.tuple(...draws) });
const withMetadata = (draw: Draw, { labels, ...more }: Data) =>
  draw.map((object) => ({
    ...object,
    metadata: { ...object.metadata, ...more, labels: { ...object.metadata.labels, ...labels } },
  }));

const builtIn = weighted(
  ...Object.entries(KINDS).map(([kind, { weight = 1 }]): [number, Draw] => [
    weight,
    joined(variantsOf(objects(objectsOf(kind))), sometimes(5, pick({ twice: true }))),
  ]),
);

function ofInstalledCrd(shape: Shape, index: number): Draw {
  const group = `pool${index}.$RUN.example`;
  const widget = fc.oneof(widgetsOf(shape, group, 'v1'), widgetsOf(shape, group, 'v2'));
  return joined(variantsOf(objects(widget)), pick({ installedCrd: crdOf(shape, group, ['v1', 'v2']) }));
}

/** A CRD that comes with the chart, in `crds/` or as a template, and may gain a version. */
const withOwnCrd = fc.tuple(shapes, fc.boolean()).chain(([shape, isTemplate]) => {
  const group = '$NAME.$NS.example';
  const variant = (versions: string[], version: string) =>
    fc.tuple(widgetsOf(shape, group, version), sometimes(8, pick({ stray: true }))).map(([widget, stray]) => {
      const crd = crdOf(shape, group, versions);
      return isTemplate
        ? { objects: [crd, widget] }
        : { objects: [widget], crds: [{ ...crd, spec: { ...crd.spec, ...stray } }] };
    });
  const later = fc.oneof(variant(['v1'], 'v1'), variant(['v1', 'v2'], 'v1'), variant(['v1', 'v2'], 'v2'));
  return all({ variants: fc.tuple(variant(['v1'], 'v1'), later, later) });
});

const inOwnNamespace = objects(
  objectsOf('Namespace', { apiVersion: 'v1', clusterWide: true, body: pick({}) }),
  withMetadata(objectsOf('ConfigMap'), { namespace: '$NS-$NAME' }),
);

const claimWithinOwnLimit = pick(1, 2, 3).chain((size) => {
  const limits = [{ type: 'PersistentVolumeClaim', max: { storage: `${size + 2}Gi` } }];
  const claim = all({ spec: claimSpec(pick(`${size + 1}Gi`, `${size + 2}Gi`)) });
  return objects(
    objectsOf('LimitRange', { apiVersion: 'v1', body: pick({ spec: { limits } }) }),
    objectsOf('PersistentVolumeClaim', { apiVersion: 'v1', body: claim }),
  );
});

const dependentByWebhook = (kind: string) =>
  pick('$NAME-a', '$NAME-b').chain((name) =>
    objects(
      withMetadata(objectsOf('ConfigMap'), { name }),
      withMetadata(objectsOf(kind), { labels: { [labelFor('needs-config')]: '$RUN' }, annotations: { needs: name } }),
    ),
  );

/** The second release builds a URL from the password that the first generates. */
const LOOKED_UP = '{{ dig `data` `password` `` (lookup `v1` `Secret` `$NS` `$NAME`) | b64dec }}';
const sharedPassword = pick('db', 'replica').chain((host) => {
  const secret = (stringData: Data) => objectsOf('Secret', { apiVersion: 'v1', body: pick({ stringData }) });
  return all({
    objects: fc.tuple(secret({ password: '{{ randAlphaNum 20 }}' })),
    dependents: fc.tuple(withMetadata(secret({ url: `postgres://app:${LOOKED_UP}@${host}` }), { name: '$NAME-url' })),
  });
});

/** The sequences of one run share a pool of CRDs, since a new CRD costs the API server much. */
export function parts(poolSeed: number): Draw<Part[]> {
  const pool: Shape[] = sample(listOf(shapes, POOLED_CRDS, POOLED_CRDS), poolSeed);
  const part = weighted(
    [60, builtIn],
    [16, fc.oneof(...pool.map(ofInstalledCrd))],
    [4, withOwnCrd],
    [2, variantsOf(inOwnNamespace)],
    [2, variantsOf(claimWithinOwnLimit)],
    [2, fc.oneof(...['Service', 'Deployment'].map((kind) => variantsOf(dependentByWebhook(kind))))],
    [2, all({ variants: listOf(sharedPassword, VARIANTS, VARIANTS) })],
  );
  return listOf(joined(part, sometimes(4, pick({ later: true }))), 2, 5).map((found) =>
    found.map((one: Data, index: number) => ({ name: `part${index}`, ...one })),
  );
}
