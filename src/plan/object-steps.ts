// Plans the objects that a release is to have.

import { hasCode } from '../core/errors.js';
import { jsonEqual, objectsAt } from '../core/json.js';
import { groupOf, type KubeObject, objectKey, refOf } from '../core/object.js';
import { isError, type Problem } from '../core/problem.js';
import { isApiError } from '../kube/api-error.js';
import { savedObject } from '../records/replaced.js';
import type { Revision } from '../records/types.js';
import { findAutoscalers } from './autoscalers.js';
import { sameContent } from './content.js';
import { droppedStoredVersions } from './crd-safety.js';
import { isCreatedOnce } from './created-once.js';
import type { Trial } from './dry-run.js';
import { restartsPods } from './effects.js';
import { type FieldRules, rulesNaming } from './field-rules.js';
import { leftByHooks } from './hook-changes.js';
import { rememberedFields } from './inherited-fields.js';
import { isCrd, isKind } from './kinds.js';
import { ownersOf } from './managed-fields.js';
import { objectWarnings } from './object-problems.js';
import { sizeProblems } from './object-size.js';
import { ownerOf, sameRelease } from './ownership.js';
import { isLookedUp } from './passing-refusals.js';
import { predict, type Subject } from './predict.js';
import { faultProblems, objectError, objectWarning } from './problems.js';
import { missingNamespaceOf, namespaceKey, type Scene } from './scene.js';
import { rememberedRewrites } from './server-rewrites.js';
import { takenAddressFaults } from './service-addresses.js';
import { terminatingProblems } from './terminating.js';
import type { ObjectStep } from './work.js';

type Origin = ObjectStep['origin'];

export function emptyStep(object: KubeObject, origin: Origin, { request }: Scene): ObjectStep {
  const { release } = request;
  const blank = { changes: [], keptDrift: [], bookkeeping: false, problems: [] };
  return { ref: refOf(object), release, origin, action: 'none', verification: 'skipped', ...blank };
}

/** One step for each object in `crds/` and in the manifest, in that order. */
export function planObjects(scene: Scene): Promise<ObjectStep[]> {
  const { earlier, catalog } = scene;
  const autoscalerOf = findAutoscalers(scene);
  const steps = new Map<string, Promise<ObjectStep>>();

  /** The CRD of an object's kind, if this release or one that it needs changes it. */
  const changingCrd = async (object: KubeObject) => {
    const crd = catalog.plannedCrd(object);
    const own = crd && (await steps.get(objectKey(refOf(catalog.place(crd, '')))));
    return own?.action === 'none' && catalog.isServed(object) ? undefined : crd;
  };

  const plan = async (key: string, desired: KubeObject, origin: Origin): Promise<ObjectStep> => {
    const step = { ...emptyStep(desired, origin, scene), desired };
    const unserved = !catalog.isServed(desired);
    const obstacle = findObstacle(desired, scene);
    if (obstacle?.severity === 'error') {
      return { ...step, action: 'create', verification: 'unavailable', predicted: desired, problems: [obstacle] };
    }
    const found = await scene.live.get(step.ref);
    const live = found && unserved ? { ...found, apiVersion: desired.apiVersion } : found;
    const stays = live && !live.metadata.deletionTimestamp;
    if (stays && isCreatedOnce(desired) && sameRelease(ownerOf(live), step.release)) return { ...step, live };
    const autoscaler = live && (await autoscalerOf(desired, live));
    const subject = { desired, live, rules: rulesFor(key, { desired, live }, scene, autoscaler !== undefined) };
    const saved = savedObject(scene.request.records, step.ref);
    const reused = !saved && (stays || !live) && reuse(earlier.get(key), subject);
    if (reused) return reused;

    const plannedNamespace = live ? undefined : await missingNamespaceOf(desired, scene);
    const crd = await changingCrd(desired);
    const trial: Trial = { ...trialFor(desired, crd, scene), unserved, plannedNamespace, isShared: origin === 'crds' };
    const planned = conclude(
      { ...step, rules: subject.rules, ...(await predict({ ...subject, saved }, trial)) },
      scene,
    );
    const stored = live && isCrd(desired) && planned.action !== 'none' ? droppedStoredVersions(live, desired) : [];
    const problems = [
      ...(obstacle ? [obstacle] : []),
      ...(plannedNamespace ? missingNamespace(desired, scene) : []),
      // The server refuses a dropped version too, in words that explain less.
      ...(stored.length > 0 ? stored : planned.problems),
      ...(await storageProblems(planned, scene)),
      ...objectWarnings(planned, autoscaler),
      ...(await terminatingProblems(planned.live, scene.reader)),
    ];
    return { ...planned, problems };
  };

  for (const [origin, objects] of [
    ['crds', scene.crds],
    ['manifest', scene.desired],
  ] as const) {
    for (const [key, desired] of objects) {
      const unreadable = (error: unknown) => unreadableStep({ ...emptyStep(desired, origin, scene), desired }, error);
      steps.set(key, plan(key, desired, origin).catch(unreadable));
    }
  }
  return Promise.all(steps.values());
}

/** A failure that concerns one object is that object's problem. One that concerns the cluster ends the plan. */
export function unreadableStep(step: ObjectStep, error: unknown): ObjectStep {
  if (!isApiError(error, 400, 403) && !hasCode(error, 'invalid-name')) throw error;
  const { code, message: text, hint } = error;
  return { ...step, verification: 'unavailable', problems: [objectError(step.ref, { code, text, hint })] };
}

function findObstacle(desired: KubeObject, { catalog, request }: Scene): Problem | undefined {
  const ref = refOf(desired);
  if (ref.name === '') {
    const hint = 'give it a name; only hooks may have a generated one';
    return objectError(ref, { code: 'invalid-object', path: 'metadata.name', text: 'is missing', hint });
  }
  if (catalog.isServed(desired) || catalog.plannedCrd(desired)) return undefined;
  return (request.settings.allowUnknownKinds ? objectWarning : objectError)(ref, catalog.unknownKind(desired));
}

function rulesFor(
  key: string,
  { desired, live }: Omit<Subject, 'rules'>,
  { request, previous, manualManagers }: Scene,
  autoscaled: boolean,
): FieldRules {
  const { records, settings } = request;
  const versions = previous.map((set) => set.get(key));
  // A revision that failed may never have written the object, so it is no proof that an unmarked one is ours.
  const isUnmarked = live !== undefined && ownerOf(live) === undefined;
  const proves = ({ status }: Revision) => !isUnmarked || status === 'deployed' || status === 'superseded';
  const isNewcomer = !records.active.some((revision, at) => versions[at] !== undefined && proves(revision));
  return {
    previous: isNewcomer ? [] : versions,
    drift: settings.drift,
    ...rememberedFields(records.state, key, !isNewcomer),
    rewrites: rememberedRewrites(records, key, live),
    manualManagers,
    ignore: rulesNaming(desired, settings.ignore),
    ...leftByHooks(desired, live, request),
    autoscaled,
  };
}

function trialFor(object: KubeObject, crd: KubeObject | undefined, scene: Scene): Trial {
  const { reader, request, desired, expected } = scene;
  const planned = () => [...desired.values(), ...expected.values()];
  const isMendedByPlan = (message: string) => planned().some((other) => isLookedUp(other, message));
  const mutates = (other: KubeObject) =>
    isKind(other, 'MutatingWebhookConfiguration') &&
    objectsAt(other, 'webhooks')
      .flatMap((webhook) => objectsAt(webhook, 'rules').flatMap(({ apiGroups }) => apiGroups))
      .some((group) => group === '*' || group === groupOf(object.apiVersion));
  return { reader, verifyAll: request.verifyAll, isMendedByPlan, crd, mayBeMutated: crd && planned().some(mutates) };
}

/** What keeps an object from being stored that its dry run does not show. */
async function storageProblems({ action, desired, live, predicted }: ObjectStep, scene: Scene): Promise<Problem[]> {
  if (action === 'none' || !desired || !predicted) return [];
  const taken = action === 'create' ? await takenAddressFaults(desired, scene.reader) : [];
  return [...sizeProblems(predicted, live), ...faultProblems(taken, desired)];
}

function missingNamespace(object: KubeObject, { request, desired, expected }: Scene): Problem[] {
  const { namespace = '' } = object.metadata;
  // The release's own namespace is reported once, for the release.
  if (namespace === request.release.namespace) return [];
  if (desired.has(namespaceKey(namespace)) || expected.has(namespaceKey(namespace))) return [];
  const hint = "create it, render it in this release, or name the release that brings it in this one's `needs`";
  const finding = { code: 'namespace-missing', text: `the namespace ${namespace} does not exist`, hint };
  return [(request.settings.allowUnknownKinds ? objectWarning : objectError)(refOf(object), finding)];
}

/** An earlier step holds as long as nothing that it was worked out from has changed. */
function reuse(step: ObjectStep | undefined, { desired, live, rules }: Subject): ObjectStep | undefined {
  if (!step?.rules || step.provisional || step.withoutRights || step.problems.some(isError)) return undefined;
  // Whether these fit depends on other objects too.
  if (step.action === 'replace' || step.waitsFor) return undefined;
  const asJson = ({ previous, ...rest }: FieldRules) => ({
    rest: JSON.stringify(rest),
    previous: previous.map((o) => o ?? null),
  });
  if (!jsonEqual(step.desired, desired) || !jsonEqual(asJson(step.rules), asJson(rules))) return undefined;
  const fieldSets = (object?: KubeObject) =>
    object && ownersOf(object).map(({ manager, fields }) => [manager.name, fields]);
  const sameVersion = step.live?.metadata.resourceVersion === live?.metadata.resourceVersion;
  if (!sameVersion && !(sameContent(step.live, live) && jsonEqual(fieldSets(step.live), fieldSets(live))))
    return undefined;
  // Whether it is a move is for `settleReleases` to say again.
  return { ...step, live, frees: undefined, action: step.action === 'move' ? 'adopt' : step.action };
}

/** Adds what follows from the prediction: a change of owner, the cause of a create, restarts. */
function conclude(step: ObjectStep, { request }: Scene): ObjectStep {
  const { action, live, origin, rules, ref } = step;
  const previous = rules?.previous ?? [];
  if (action === 'create') {
    const wasDeployed = request.records.deployed && previous.length > 0 && !previous.includes(undefined);
    return { ...step, cause: wasDeployed ? 'drift' : 'config' };
  }
  const concluded = { ...step, restartsPods: restartsPods(step) };
  if (action === 'replace') concluded.cascade = isKind(ref, 'StatefulSet') ? 'orphan' : 'background';
  if (origin === 'crds' && action === 'replace') {
    const { path, message: text = '' } = step.immutable ?? {};
    const hint = 'what comes from crds/ is never deleted: restore the old value, or replace it by hand';
    return { ...step, action: 'update', problems: [objectError(ref, { code: 'immutable-field', path, text, hint })] };
  }
  const owner = live && ownerOf(live);
  // An object of ours that lost its annotations, as by `kubectl replace`, is still ours.
  const isOurs = owner ? sameRelease(owner, request.release) : previous.length > 0;
  if (origin === 'crds' || isOurs) return concluded;
  return { ...concluded, action: action === 'replace' ? 'replace' : 'adopt', adopts: true, from: owner };
}
