// The promises about objects, checked on what the soak's own client reads before and after an apply.
import { stepsOf } from '../../../src/core/data/field-path.js';
import type { ObjectPlan, Plan } from '../../../src/index.js';
import { removeAt, valueAt } from '../../../src/objects/paths.js';
import { sameQuantity } from '../../../src/objects/quantity.js';
import { brief, type Data, type Difference, firstDifference, LONG, pathsIn, without, withoutEmpty } from '../data.js';
import { KINDS } from '../objects/kinds.js';
import { CONTROLLER, ONLY_COPY } from '../outsiders.js';
import { keyOf, type Snapshot, type World } from '../world.js';
import { WrongResult } from './wrong-result.js';

interface Change {
  plan: Plan;
  before: Snapshot;
  after: Snapshot;
}

const SERVERS_OWN = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'finalizers'];
const BOOKKEEPING =
  /^(?:meta\.helm\.sh|deployment\.kubernetes\.io|deprecated\.daemonset|app\.kubernetes\.io\/managed-by)/;

/** What a plan has to show, if it changes. */
function contentOf(object: Data): Data {
  const content = without(object, ['apiVersion'], ['status'], ...SERVERS_OWN.map((key) => ['metadata', key]));
  for (const map of [content.metadata.labels, content.metadata.annotations]) {
    for (const key of Object.keys(map ?? {})) if (BOOKKEEPING.test(key)) delete map[key];
  }
  if (object.aggregationRule) delete content.rules;
  delete content.spec?.template?.spec?.serviceAccount;
  return content;
}

function wrong(message: string, key: string, { path, expected, actual }: Difference): WrongResult {
  return new WrongResult(message, `${key} ${path.join('.')}: expected ${brief(expected)}, found ${brief(actual)}`);
}

const shownIn = (plan: Plan) =>
  new Map(plan.releases.flatMap(({ objects }) => objects).map((one) => [keyOf(one), one]));

/** A hook's objects come and go by its policy, and the plan lists the hook. */
function isOfHook(key: string, plan: Plan): boolean {
  return plan.releases.some(({ hooks }) =>
    hooks.some((hook) => 'kind' in hook && key.startsWith(`${hook.kind} `) && key.endsWith(`/${hook.name}`)),
  );
}

export function checkUntouched(before: Snapshot, after: Snapshot): void {
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const [was, is] = [before.get(key), after.get(key)].map((object) => object && contentOf(object));
    const difference = firstDifference(was, is);
    if (difference) throw wrong('a refused apply has written', key, difference);
  }
}

export function checkNothingLost(
  { plan, before, after, hasConsents }: Change & { hasConsents: boolean },
  world: World,
): void {
  const shown = shownIn(plan);
  const takesOthers = [...shown.values()].some(
    ({ kind, action }) => action === 'delete' && /^(?:Namespace|CustomResourceDefinition)$/.test(kind),
  );
  for (const [key, was] of before) {
    const is = after.get(key);
    const isGone = is?.metadata.uid !== was.metadata.uid;
    const action = shown.get(key)?.action;
    if (isGone && action !== 'delete' && action !== 'replace' && !isOfHook(key, plan) && !takesOthers) {
      throw new WrongResult('an object went that the plan did not show as going', key);
    }
    if (hasConsents) continue;
    const holdsData = /^(?:PersistentVolume|Namespace)/.test(was.kind) && !isOfHook(key, plan);
    const losesKey = was.data?.byHand === ONLY_COPY.byHand && is?.data?.byHand !== ONLY_COPY.byHand;
    if ((isGone && (holdsData || action === 'replace')) || losesKey) {
      throw new WrongResult('something went without its consent', `${key} in ${world.namespace}`);
    }
  }
}

export function checkAsPlanned({ plan, before, after }: Change, world: World): void {
  const shown = shownIn(plan);
  for (const key of new Set([...before.keys(), ...after.keys(), ...shown.keys()])) {
    const [planned, was, is] = [shown.get(key), before.get(key), after.get(key)];
    if (!planned && (isOfHook(key, plan) || (was && !is))) continue;
    if ((planned ? planned.action !== 'delete' : was !== undefined) !== (is !== undefined)) {
      throw new WrongResult(
        'an object is not as planned',
        `${key}: ${planned?.action ?? 'no change'}, in ${world.namespace}`,
      );
    }
    if (
      was &&
      is &&
      planned?.action !== 'replace' &&
      planned?.action !== 'create' &&
      planned?.verification !== 'unavailable'
    ) {
      checkFields(key, planned, contentOf(was), contentOf(is));
    }
  }
}

function checkFields(key: string, planned: ObjectPlan | undefined, was: Data, is: Data): void {
  const changes = planned?.changes ?? [];
  // A path does not say which of two variables with one name it means.
  if (planned && [was, is].some(repeatsVariable)) return;
  const accept = ({ path, expected, actual }: Difference) =>
    (typeof expected === 'bigint' && actual === `${LONG}${expected}`) ||
    (path.at(-1) === 'nodePort' && changes.some(({ unknown }) => unknown));
  for (const { path, after } of changes.filter(({ sensitive, unknown }) => !sensitive && !unknown)) {
    const difference = firstDifference(after, valueAt(is, stepsOf(path)), { accept }, [path]);
    if (difference && (path !== 'rules' || !is.aggregationRule))
      throw wrong('a field is not as planned', key, difference);
  }
  for (const { path } of changes.toReversed()) for (const object of [was, is]) removeAt(object, stepsOf(path));
  if (!was.rules || !is.rules) for (const object of [was, is]) delete object.rules;
  const difference = firstDifference(withoutEmpty(was), withoutEmpty(is));
  if (difference) throw wrong('a field changed that the plan did not show', key, difference);
}

function repeatsVariable(object: Data): boolean {
  return pathsIn(object).some(
    (path) => path.at(-1) === 'env' && repeatsName(path.reduce((inner, step) => inner[step], object)),
  );
}

const repeatsName = (items: Data[]) => new Set(items.map(({ name }) => name)).size < items.length;

/** Every value of the charts is in the cluster, as the server spells it. */
export function checkAsRendered(after: Snapshot, plan: Plan, world: World): void {
  const warned = new Set(plan.problems.map(({ object }) => object));
  for (const { object } of world.charts.entries.filter(({ isHook, from }) => !isHook && from === 'templates')) {
    const key = keyOf(object);
    if (warned.has(key.replace(' /', ' '))) continue;
    const { stringData = {}, ...rendered } = object;
    for (const [name, text] of Object.entries<string>(stringData)) {
      rendered.data = { ...rendered.data, [name]: text.includes('{{') ? text : Buffer.from(text).toString('base64') };
    }
    const accept = (difference: Difference) => isSpelledOtherwise(difference, object);
    const difference = firstDifference(rendered, after.get(key), { partly: true, accept });
    if (difference) throw wrong('a value is not as rendered', key, difference);
    const rules = after.get(key).rules ?? [];
    if (object.rules && !object.aggregationRule && rules.length !== object.rules.length) {
      throw wrong('a role has other rules than were rendered', key, {
        path: ['rules'],
        expected: object.rules,
        actual: rules,
      });
    }
  }
}

function isSpelledOtherwise({ path, expected, actual }: Difference, { kind }: Data): boolean {
  if (typeof expected === 'string' && expected.includes('{{')) return actual !== undefined;
  if (actual === `mirror.example/${expected}` || (actual?.[0]?.name === CONTROLLER && expected.length === 0))
    return true;
  if (!KINDS[kind] && path[0] === 'spec') return false;
  // The server leaves out or fills in a zero value, and of two variables with one name it may keep one.
  return (
    !expected ||
    withoutEmpty(expected) === undefined ||
    sameQuantity(expected, actual) ||
    (path.at(-1) === 'env' && repeatsName(expected))
  );
}
