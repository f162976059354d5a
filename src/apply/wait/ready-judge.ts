// Brings together all that decides whether a release's object is ready, for waiting and for `status` alike.

import { groupBy } from '../../core/collections.js';
import { stringifyExactJson } from '../../core/data/exact-json.js';
import { stepsOf } from '../../core/data/field-path.js';
import { getAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import type { FieldValues, ReadinessRule } from '../../core/model/readiness-rule.js';
import type { ClusterReader } from '../../kube/client.js';
import { isBuiltIn, namesKind } from '../../objects/kinds.js';
import { valueAt } from '../../objects/paths.js';
import { conditionOf } from '../../objects/workloads.js';
import { isOutdated, NOT_SEEN, progressing, READY, type Readiness } from './conditions.js';
import { hasStatus } from './custom-resources.js';
import { type ExpectedStatus, readExpectedStatus } from './expected-status.js';
import { completionOf, groupKind, hasBuiltInRule, readinessOf } from './readiness.js';

export interface ReadyOptions {
  /** Whether a Job must complete, and not merely start. */
  waitForJobs: boolean;
  readiness?: readonly ReadinessRule[];
  /** The UIDs of the objects that this run created. Their age is counted from now, since clocks may differ. */
  created?: ReadonlySet<string | undefined>;
}

export class ReadyJudge {
  readonly #options: ReadyOptions;
  readonly #expected: Map<string, ExpectedStatus>;
  readonly #since = Date.now();

  private constructor(options: ReadyOptions, expected: Map<string, ExpectedStatus>) {
    this.#options = options;
    this.#expected = expected;
  }

  /** CRDs are large, so one is read only if its instances have no Ready condition and no readiness rule. */
  static async of(objects: KubeObject[], options: ReadyOptions, reader: ClusterReader): Promise<ReadyJudge> {
    const unclear = objects.filter((one) => !isBuiltIn(one) && !ruleFor(one, options) && !conditionOf(one, 'Ready'));
    const kinds = [...groupBy(unclear, groupKind).values()].flatMap((same) => same.slice(0, 1));
    const expected = kinds.map(async (one) => [groupKind(one), await readExpectedStatus(one, reader)] as const);
    return new ReadyJudge(options, new Map(await Promise.all(expected)));
  }

  /** False for a kind that is ready as soon as it exists. */
  canChange(object: KubeObject): boolean {
    return !isBuiltIn(object) || hasBuiltInRule(object) || ruleFor(object, this.#options) !== undefined;
  }

  judge(object: KubeObject): Readiness {
    const rule = ruleFor(object, this.#options);
    if (rule) return byRule(object, rule);
    if (groupKind(object) === 'batch/Job' && this.#options.waitForJobs) return completionOf(object);
    const readiness = readinessOf(object);
    const expected = this.#expected.get(groupKind(object));
    if (readiness.state !== 'ready' || !expected) return readiness;

    const missing = expected.conditions.find((type) => !conditionOf(object, type));
    if (missing) return progressing(`its controller has not set the condition ${missing} yet`);
    const isYoung = this.#ageOf(object) < expected.graceSeconds * 1000;
    return !hasStatus(object) && isYoung ? progressing('its controller has not given it a status yet') : READY;
  }

  /** Whether it counts as ready only because it has no status that could say otherwise. */
  hasNoStatus(object: KubeObject): boolean {
    const isReported = hasStatus(object) || getAt(object, 'status', 'observedGeneration') !== undefined;
    return !isBuiltIn(object) && !ruleFor(object, this.#options) && !isReported;
  }

  #ageOf({ metadata: { uid, creationTimestamp } }: KubeObject): number {
    const stamped = this.#options.created?.has(uid) ? this.#since : Date.parse(String(creationTimestamp));
    return Date.now() - Math.min(stamped, this.#since);
  }
}

function ruleFor(object: KubeObject, { readiness = [] }: ReadyOptions): ReadinessRule | undefined {
  const { name } = object.metadata;
  return readiness.find((rule) => namesKind(rule.kind, object) && (rule.name ?? name) === name);
}

function byRule(object: KubeObject, { ready, failed = {} }: ReadinessRule): Readiness {
  const isWaitedFor = Object.keys(ready).length > 0;
  if (isWaitedFor && object.metadata.deletionTimestamp) return progressing('it is being deleted');
  // Like the whole status, a condition that a rule's path leads into may be about an older spec.
  const holders = [['status'], ...Object.keys(ready).map((path) => stepsOf(path).slice(0, -1))];
  const generations = holders.map((path) => ({ observedGeneration: valueAt(object, [...path, 'observedGeneration']) }));
  if (isWaitedFor && generations.some((report) => isOutdated(report, object))) return NOT_SEEN;

  const describe = (path: string) => `${path} is ${stringifyExactJson(valueAt(object, stepsOf(path))) ?? 'absent'}`;
  if (Object.keys(failed).length > 0 && unmetPath(object, failed) === undefined) {
    return { state: 'failed', reason: Object.keys(failed).map(describe).join(', ') };
  }
  const path = unmetPath(object, ready);
  return path === undefined ? READY : progressing(`${describe(path)}, not ${[ready[path]].flat().join(' or ')}`);
}

function unmetPath(object: KubeObject, wanted: FieldValues): string | undefined {
  const holds = (path: string) => [wanted[path]].flat().some((value) => value === valueAt(object, stepsOf(path)));
  return Object.keys(wanted).find((path) => !holds(path));
}
