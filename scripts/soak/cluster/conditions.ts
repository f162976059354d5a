// What a company's cluster imposes on a sequence. A new kind of condition is one more entry in CONDITIONS.
import fc from 'fast-check';
import type { Data } from '../data.js';
import { all, type Draw, pick, some, weighted } from '../draw.js';
import type { World } from '../world.js';
import { awaitRule, labelFor, POLICIES, ruleNamed, WEBHOOKS } from './admission.js';
import { create, destroy, list, MERGE_PATCH, must, send } from './client.js';

export type Condition = { type: string } & Record<string, Data>;

interface ConditionType {
  weight: number;
  draw: Draw;
  impose(condition: Condition, world: World): Promise<unknown>;
  /** Absent where the condition changes what is stored: plans see such a change only with `verifyAll`. */
  lift?(condition: Condition, world: World): Promise<unknown>;
}

const labelNamespace = ({ namespace }: World, labels: Data) =>
  must(send('PATCH', `/api/v1/namespaces/${namespace}`, { metadata: { labels } }, MERGE_PATCH));

const company = (kind: string, { namespace }: World, spec?: Data) => ({
  apiVersion: 'v1',
  kind,
  metadata: { namespace, name: 'company' },
  spec,
});

async function switchRule({ name }: Condition, world: World, on: boolean): Promise<void> {
  const { fixtures, namespace } = world;
  await labelNamespace(world, { [labelFor(name)]: on ? fixtures.run : null });
  await awaitRule(name, namespace, fixtures, on);
}

const namesOf = (rules: object) => pick(...Object.keys(rules).filter((name) => !ruleNamed(name).byObjectIn));

export const CONDITIONS: Record<string, ConditionType> = {
  quota: {
    weight: 3,
    draw: all({
      hard: some({
        secrets: pick('1', '4', '6', '12'),
        configmaps: pick('2', '3', '6'),
        persistentvolumeclaims: pick('1', '2'),
        'requests.storage': pick('1Gi', '3Gi', '5Gi'),
      }),
    }),
    impose: ({ hard }, world) => must(create(company('ResourceQuota', world, { hard }))),
    lift: (_condition, world) => destroy(company('ResourceQuota', world)),
  },
  policy: {
    weight: 2,
    draw: all({ name: namesOf(POLICIES) }),
    impose: (condition, world) => switchRule(condition, world, true),
    lift: (condition, world) => switchRule(condition, world, false),
  },
  'mutating webhook': {
    weight: 3,
    draw: all({ name: namesOf(WEBHOOKS) }),
    impose: (condition, world) => switchRule(condition, world, true),
  },
  'limit range': {
    weight: 1,
    draw: all({ storage: pick('1Gi', '2Gi') }),
    impose: ({ storage }, world) =>
      must(create(company('LimitRange', world, { limits: [{ type: 'PersistentVolumeClaim', max: { storage } }] }))),
  },
  'pod security': {
    weight: 1,
    draw: all({ level: pick('baseline', 'restricted') }),
    impose: ({ level }, world) => labelNamespace(world, { 'pod-security.kubernetes.io/warn': level }),
    lift: (_condition, world) => labelNamespace(world, { 'pod-security.kubernetes.io/warn': null }),
  },
};

export const conditions: Draw<Condition[]> = fc.uniqueArray(
  weighted(
    ...Object.entries(CONDITIONS).map(([type, { weight, draw }]): [number, Draw] => [
      weight,
      draw.map((found) => ({ type, ...found })),
    ]),
  ),
  { maxLength: 3, selector: ({ type, name }) => `${type} ${name}` },
);

export const typeOf = ({ type }: Condition) => CONDITIONS[type] as ConditionType;

/**
 * Counts the quotas as their controller does. That one takes its time, most of all after a write that passed admission
 * and then failed, and until then the server's answers depend on timing.
 */
export async function countQuotas({ namespace }: World): Promise<void> {
  const root = `/api/v1/namespaces/${namespace}`;
  const usage = async (name: string) => {
    if (name !== 'requests.storage') return String((await list(`${root}/${name}`)).length);
    const sizes = (await list(`${root}/persistentvolumeclaims`)).map(({ spec }) => spec.resources.requests.storage);
    const total = sizes.reduce((sum, size) => sum + Number.parseInt(size, 10), 0);
    return total > 0 ? `${total}Gi` : '0';
  };
  for (const { metadata, spec, status } of await list(`${root}/resourcequotas`)) {
    const names = Object.keys(spec.hard ?? {});
    const used = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await usage(name)])));
    if (names.every((name) => status.hard?.[name] === spec.hard[name] && status.used?.[name] === used[name])) continue;
    await send(
      'PATCH',
      `${root}/resourcequotas/${metadata.name}/status`,
      { status: { hard: spec.hard, used } },
      MERGE_PATCH,
    );
  }
}
