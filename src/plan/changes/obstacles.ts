// Deletes come last, unless the object is in the way of a write. This file finds such objects.
import { objectsAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { isError, type Problem } from '../../core/problem.js';
import { isKind } from '../../objects/kinds.js';
import type { PlanContext } from '../context/context.js';
import type { DeleteChange, ObjectChange, WriteChange } from '../object-change.js';
import { awaitsDeleteOf, isDelete, isWrite } from '../object-change.js';
import { dryRun } from '../predict/dry-run.js';
import { predict } from '../predict/predict.js';
import { fitsQuotaWithout } from '../predict/quotas.js';
import { addressesOf, nodePortsOf, takenAddressErrors, withoutNumbersOf } from '../predict/service-addresses.js';
import { fieldErrorProblems, objectError, objectNotice } from '../problems.js';

type Delete = DeleteChange & { live: KubeObject };

interface Candidates {
  deletes: Delete[];
  /** The deleted objects whose room in a quota another new object has taken already. */
  spent: Set<Delete>;
}

const WEBHOOKS = ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration'];
/** The problems that quote the server's refusal of a write. */
const REFUSALS = ['object-refused', 'replacement-refused', 'webhook-unavailable'];

/** Checks each write as if the deleted objects that are in its way were gone, and marks those deletes to go first. */
export async function clearObstacles(objectChanges: ObjectChange[], context: PlanContext): Promise<ObjectChange[]> {
  // An object that holds data is never deleted early, because the write may still fail.
  const deletes = objectChanges.filter(
    (change): change is Delete =>
      change.action === 'delete' && change.live !== undefined && change.dataLoss === undefined,
  );
  if (deletes.length === 0) return objectChanges;
  const cleared: ObjectChange[] = [];
  const spent = new Set<Delete>();
  for (const change of objectChanges) {
    if (!isWrite(change)) {
      cleared.push(change);
      continue;
    }
    const freed = await withNumbersFreed(change, deletes, context);
    cleared.push(blockIfUnchecked(await withoutRefusal(freed, { deletes, spent }, context), deletes));
  }
  return cleared.map((change) => {
    if (!isDelete(change)) return change;
    const waiting = cleared.filter((other) => awaitsDeleteOf(other, change));
    if (waiting.length === 0) return change;
    const text = `is deleted first, since it stands in the way of ${waiting.map(({ ref }) => formatRef(ref)).join(', ')}`;
    const notice = objectNotice(change.ref, { code: 'deleted-first', text });
    return { ...change, goesFirst: true, problems: [...change.problems, notice] };
  });
}

function waitingFor(change: WriteChange, obstacles: readonly Delete[]): WriteChange {
  return { ...change, awaitedDeletes: [...change.awaitedDeletes, ...obstacles.map(({ ref }) => objectKey(ref))] };
}

/**
 * If a Service asks for the address or node port of one that is deleted, it is dry-run without that address or port.
 */
async function withNumbersFreed(change: WriteChange, deletes: Delete[], { reader }: PlanContext): Promise<WriteChange> {
  const { desired, live, rules, action } = change;
  if (!isKind(desired, 'Service')) return change;
  // An existing Service cannot change its address without a replace, which checks its own successor.
  const numbersOf = (service: KubeObject) => [
    ...nodePortsOf(service),
    ...(action === 'create' ? addressesOf(service) : []),
  ];
  const wanted = new Set(numbersOf(desired));
  const holders = deletes.filter((one) => isKind(one.ref, 'Service') && numbersOf(one.live).some((n) => wanted.has(n)));
  if (holders.length === 0) return change;

  const rest = withoutNumbersOf(
    desired,
    holders.map((holder) => holder.live),
  );
  const [tried, taken] = await Promise.all([
    predict({ desired: rest, live, rules }, { reader }),
    takenAddressErrors(rest, reader),
  ]);
  if (tried.action === 'replace') return change;
  const { provisional, withoutRights } = tried;
  // An update keeps the field changes that were computed locally.
  const verification = action === 'create' ? tried.verification : 'unavailable';
  const problems = [...tried.problems, ...fieldErrorProblems(taken, desired)];
  return waitingFor({ ...change, verification, provisional, withoutRights, problems }, holders);
}

/** If a write is refused because of objects that are deleted, apply tries it after they are gone. */
async function withoutRefusal(
  change: WriteChange,
  { deletes, spent }: Candidates,
  context: PlanContext,
): Promise<WriteChange> {
  const refusal = change.problems.find(({ code }) => REFUSALS.includes(code));
  if (!refusal) return change;
  const guards = policiesBehind(refusal.message, change, deletes);
  const unspent = deletes.filter((one) => !spent.has(one));
  const competitors = guards.length > 0 ? [] : await competitorsBehind(refusal, change, unspent, context);
  for (const competitor of competitors) spent.add(competitor);
  const obstacles = [...guards, ...competitors];
  if (obstacles.length === 0) return change;
  const problems = change.problems.filter((problem) => problem !== refusal);
  return waitingFor({ ...change, problems, provisional: true, verification: 'unavailable' }, obstacles);
}

/** The webhooks, policies and limits that a refusal comes from. */
function policiesBehind(message: string, { ref }: ObjectChange, deletes: Delete[]): Delete[] {
  const isBehind = ({ live }: Delete) => {
    const { name, namespace } = live.metadata;
    if (isKind(live, ...WEBHOOKS))
      return objectsAt(live, 'webhooks').some((one) => message.includes(`webhook "${one.name}"`));
    if (isKind(live, 'ValidatingAdmissionPolicy')) return message.includes(`ValidatingAdmissionPolicy '${name}'`);
    if (isKind(live, 'ValidatingAdmissionPolicyBinding')) return message.includes(`with binding '${name}'`);
    if (namespace !== ref.namespace) return false;
    if (isKind(live, 'ResourceQuota'))
      return message.includes(` quota: ${name},`) || message.includes(` quota: ${name}:`);
    return isKind(live, 'LimitRange') && /(?:maximum|minimum) \S+ usage per |limit to request ratio per /.test(message);
  };
  const found = deletes.filter(isBehind);
  // The server names only the first webhook that fails, and the webhooks of one release usually share one server.
  const isWebhook = ({ ref }: Delete) => isKind(ref, ...WEBHOOKS);
  return found.some(isWebhook) ? deletes.filter(isWebhook) : found;
}

/**
 * The deleted objects of the same kind that use up a quota, or that hold something unique, such as an Ingress's host.
 */
async function competitorsBehind(
  { message }: Problem,
  change: WriteChange,
  deletes: Delete[],
  { reader }: PlanContext,
) {
  const { ref, action, desired } = change;
  if (action !== 'create') return [];
  const peers = deletes.filter(
    (one) => one.ref.kind === ref.kind && one.ref.apiVersion === ref.apiVersion && one.ref.namespace === ref.namespace,
  );
  const plural = (await reader.discover()).find(ref.apiVersion, ref.kind)?.plural ?? '';
  const objects = peers.map(({ live }) => live);
  const enough = objects.findIndex((_, at) => fitsQuotaWithout(message, objects.slice(0, at + 1), plural));
  if (enough >= 0) return peers.slice(0, enough + 1);

  const words = new Set(message.split(/[\s"'/,:()]+|\.(?:\s|$)/));
  const competitor = peers.find((one) => words.has(one.ref.name));
  if (!competitor) return [];
  // Under the old object's name the new one competes with nothing, so a dry run shows whether anything else is wrong.
  const body = { ...desired, metadata: { ...desired.metadata, name: competitor.ref.name } };
  return (await dryRun(reader, refOf(body), { method: 'apply', body })).type === 'accepted' ? [competitor] : [];
}

/** A working object is not deleted for a new one that could not be checked because a webhook is down. */
function blockIfUnchecked(change: WriteChange, deletes: Delete[]): WriteChange {
  const obstacles = deletes.filter((one) => awaitsDeleteOf(change, one));
  if (obstacles.length === 0 || change.problems.some(isError)) return change;
  const hasCompetitor = obstacles.some(({ ref }) => ref.kind === change.ref.kind);
  const doubt = change.problems.find(({ code }) => hasCompetitor && code === 'webhook-unavailable');
  if (!doubt) return change;
  const text = `needs ${obstacles.map(({ ref }) => formatRef(ref)).join(', ')} deleted first, but cannot be checked before that`;
  const error = objectError(change.ref, { code: 'replacement-refused', text, hint: 'get the webhook to answer first' });
  return { ...change, problems: [...change.problems, error] };
}

/**
 * An error for each object in the way that stays because another release takes it over. `objectChanges` are those of
 * the same release.
 */
export function stayingObstacles(change: ObjectChange, objectChanges: readonly ObjectChange[]): Problem[] {
  if (!isWrite(change) || change.awaitedDeletes.length === 0) return [];
  return objectChanges
    .filter((other) => !isDelete(other) && awaitsDeleteOf(change, other))
    .map((other) => {
      const text = `${formatRef(other.ref)} stands in its way, and stays since another release takes it over`;
      return objectError(change.ref, {
        code: 'object-refused',
        text,
        hint: 'move that object first, in a change of its own',
      });
    });
}
