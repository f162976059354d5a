// Reads a refusal by the server, a policy or a webhook, to find the objects that it is about.
import { objectsAt, stringAt } from '../../core/data/json.js';
import type { KubeObject, ObjectRef } from '../../core/model/object.js';
import { objectKey, refOf } from '../../core/model/object.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { isKind } from '../../objects/kinds.js';
import type { Admitter } from '../predict/admitters.js';
import { admitterOf, readPolicyObject } from '../predict/admitters.js';

/** The kinds that the server looks up by name when it admits another object. */
const LOOKED_UP = ['ServiceAccount', 'Role', 'ClusterRole', 'PriorityClass', 'RuntimeClass', 'ResourceQuota'];
/** The words by which webhooks say that an object is missing, and not that the checked object is wrong. */
const ABSENCE =
  /not (?:be )?found|(?:not|n't|must|to) exist|no such|not (?:yet )?ready|\b(?:yet|until|first|before)\b/i;

/** Whether an object that is created later, or a new label on the namespace, may end the refusal. */
export function mayPassLater(message: string): boolean {
  return ABSENCE.test(message) || message.includes('violates PodSecurity');
}

/**
 * The objects among `written` that may change the server's answer about `ref`. `written` are written before `ref`, and
 * `all` also has the later ones.
 */
export async function writesBehind(
  message: string,
  ref: ObjectRef,
  written: KubeObject[],
  reader: ClusterReader,
  all: Iterable<KubeObject> = [],
) {
  const others = written.filter((object) => objectKey(refOf(object)) !== objectKey(ref));
  const admitter = admitterOf(message);
  const isOwnNamespace = (object: KubeObject) => isKind(object, 'Namespace') && object.metadata.name === ref.namespace;
  if (admitter?.type === 'webhook') return behindWebhook(admitter, ref, others, [...all]);
  if (admitter) return [...(await behindPolicy(admitter, others, reader)), ...others.filter(isOwnNamespace)];
  return others.filter((object) => {
    if (isOwnNamespace(object)) return message.includes('violates PodSecurity');
    if (isKind(object, 'StorageClass')) return message.includes('storageclass that provisions the pvc');
    if (isKind(object, 'LimitRange')) {
      const isAboutLimits = / usage per |limit to request ratio per |failed quota: .* must specify /.test(message);
      return isAboutLimits && object.metadata.namespace === ref.namespace;
    }
    return isLookedUp(object, message);
  });
}

/** Whether the server's own refusal is about this object: one that it cannot find, or a quota that is too strict. */
export function isLookedUp(object: KubeObject, message: string): boolean {
  if (!isKind(object, ...LOOKED_UP) || !/not found|was found|(?:exceeded|failed) quota/.test(message)) return false;
  const namesKind = message.toLowerCase().includes(object.kind.replace(/^Resource/, '').toLowerCase());
  return namesKind && wordsOf(message).has(object.metadata.name.toLowerCase());
}

function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().split(/[\s"'`/,()[\]{}=]+|[.:](?:\s|$)/));
}

/** A webhook can look at any object, so only its message shows which one it looked at. */
function behindWebhook(
  { name, reason }: Admitter & { type: 'webhook' },
  ref: ObjectRef,
  written: KubeObject[],
  all: KubeObject[],
) {
  const words = wordsOf(reason);
  const namesKind = ({ kind }: KubeObject) => [kind, `${kind}s`].some((word) => words.has(word.toLowerCase()));
  // A chart gives most of its objects the same name, and most refusals name the refused object. So that name alone is
  // not enough.
  const isNamed = (object: KubeObject) =>
    words.has(object.metadata.name.toLowerCase()) &&
    (![ref.name, ref.namespace].includes(object.metadata.name) || (namesKind(object) && object.kind !== ref.kind));
  const configures = (object: KubeObject) => objectsAt(object, 'webhooks').some((webhook) => webhook.name === name);
  const named = written.filter((object) => configures(object) || isNamed(object));
  // If the named object is written only later, no earlier write can help.
  if (named.length > 0 || all.some(isNamed)) return named;
  const ofNamedKind = written.filter((object) => namesKind(object) && object.kind !== ref.kind);
  if (ofNamedKind.length > 0 && /missing|need|requir|without|must have|\bno\b/i.test(reason)) return ofNamedKind;
  return ABSENCE.test(reason) ? written : [];
}

/** A policy sees only the object, its namespace and its parameters. */
async function behindPolicy(admitter: Admitter & { type: 'policy' }, written: KubeObject[], reader: ClusterReader) {
  const keys = [admitter.policy, admitter.binding].map(objectKey);
  const policy = await readPolicyObject(admitter.policy, reader).catch(unlessForbidden);
  const parameterKind = stringAt(policy, 'spec', 'paramKind', 'kind');
  const binding = parameterKind && (await readPolicyObject(admitter.binding, reader).catch(() => undefined));
  const parameterName = stringAt(binding, 'spec', 'paramRef', 'name');
  const isParameter = ({ kind, metadata: { name } }: KubeObject) =>
    kind === parameterKind && name === (parameterName ?? name);
  return written.filter((object) => keys.includes(objectKey(refOf(object))) || isParameter(object));
}
