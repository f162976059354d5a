// If an object's namespace is missing, the server reports nothing else. So the object is dry-run in a namespace that
// exists.
import { getAt, type JsonObject, objectAt, objectsAt, stringAt } from '../../core/data/json.js';
import { type KubeObject, type ObjectRef, refOf } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { matchesSelector } from '../../objects/label-selector.js';
import { ADMISSION_API, type Admitter, admitterOf, readPolicyObject } from './admitters.js';
import { type DryRunResult, dryRun, MUST_NOT_EXIST } from './dry-run.js';

export const STAND_IN_NAMESPACE = 'default';
/** Every cluster has it too, and it seldom has limits or policies of its own. */
const SECOND_STAND_IN = 'kube-public';

/**
 * Dry-runs the create of an object whose `namespace` is only planned. Gives the refusal if the planned namespace would
 * get it too. Any other answer means nothing, since each namespace has its own limits, quotas and policies.
 */
export async function refusalInStandIn(
  { object, method, namespace }: { object: KubeObject; method: 'apply' | 'create'; namespace: KubeObject },
  reader: ClusterReader,
): Promise<DryRunResult | undefined> {
  const tryIn = (standIn: string) => {
    const body = { ...object, metadata: { ...object.metadata, namespace: standIn } };
    const ref = { ...refOf(body), name: body.metadata.name || String(object.metadata.generateName) };
    return dryRun(reader, ref, { method, body }, { expect: MUST_NOT_EXIST });
  };
  const answer = await tryIn(STAND_IN_NAMESPACE);
  if (answer.type === 'malformed' || answer.type === 'repeated-key') return answer;
  if (answer.type === 'invalid') {
    // A LimitRange or a mutating webhook of that namespace may have made the object invalid.
    const second = await tryIn(SECOND_STAND_IN);
    return second.type === 'accepted' ? undefined : answer;
  }
  const admitter = answer.type === 'denied' ? admitterOf(answer.error.serverMessage) : undefined;
  if (answer.type !== 'denied' || !admitter || !(await coversAlike(admitter, namespace, reader))) return undefined;
  if (admitter.type === 'policy') return answer;
  // We cannot see what a webhook checks. If it gives the same answer in two namespaces, we assume that the namespace
  // does not matter.
  const second = await tryIn(SECOND_STAND_IN);
  const { serverMessage } = answer.error;
  const isSame = second.type === 'denied' && second.error.serverMessage === serverMessage;
  return isSame && !/namespace/i.test(serverMessage) ? answer : undefined;
}

/**
 * Whether a policy or webhook is known to cover the planned namespace, and to treat all namespaces that it covers
 * alike.
 */
async function coversAlike(admitter: Admitter, namespace: KubeObject, reader: ClusterReader): Promise<boolean> {
  const labels = { ...namespace.metadata.labels, 'kubernetes.io/metadata.name': namespace.metadata.name };
  const selects = (holder: JsonObject | undefined) => matchesSelector(objectAt(holder, 'namespaceSelector'), labels);
  const goesByNamespace = (holder: JsonObject | undefined) =>
    ['matchConditions', 'variables', 'validations']
      .flatMap((key) => objectsAt(holder, key))
      .some(({ expression }) => /namespace/i.test(String(expression)));
  try {
    if (admitter.type === 'webhook') {
      const lists = await Promise.all(
        ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration'].map((kind) =>
          reader.list({ apiVersion: ADMISSION_API, kind }),
        ),
      );
      const webhooks = lists.flatMap(({ items }) => items.flatMap((item) => objectsAt(item, 'webhooks')));
      const named = webhooks.filter(({ name }) => name === admitter.name);
      return named.length > 0 && named.every((webhook) => selects(webhook) && !goesByNamespace(webhook));
    }
    const read = async (ref: ObjectRef) => objectAt(await readPolicyObject(ref, reader), 'spec');
    const [policy, binding] = await Promise.all([read(admitter.policy), read(admitter.binding)]);
    // If the parameters name no namespace, the server looks for them in the object's namespace.
    const hasLocalParameters = getAt(binding, 'paramRef') && !stringAt(binding, 'paramRef', 'namespace');
    if (!policy || !binding || hasLocalParameters || goesByNamespace(policy)) return false;
    return selects(objectAt(policy, 'matchConstraints')) && selects(objectAt(binding, 'matchResources'));
  } catch (error) {
    if (isApiError(error, 403)) return false;
    throw error;
  }
}
