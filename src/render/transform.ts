import { addToGroup } from '../core/collections.js';
import { cloneJson, jsonEqual } from '../core/data/json.js';
import { KeelsonError, messageOf } from '../core/errors.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../core/model/object.js';
import { toKubeObject } from '../core/model/plain-data.js';
import { formatRelease } from '../core/model/release.js';
import type { Problem } from '../core/problem.js';
import { locateError } from '../core/system/call-site.js';
import { isBuiltIn } from '../objects/kinds.js';
import type { Transform, TransformContext } from '../stack/model.js';
import { refusePromise } from '../stack/refuse-promise.js';
import { type CrdFinder, readSchemas } from './crd-schemas.js';

interface TransformResult {
  /** An object that no transform changed is the very one that came in. */
  objects: KubeObject[];
  /** For each of `objects`, the index of the object it was made from, if any. */
  origins: (number | undefined)[];
  problems: Problem[];
}

type EachTransform = Extract<Transform, { type: 'each' }>;
type AllTransform = Extract<Transform, { type: 'all' }>;

interface Tracked {
  object: KubeObject;
  origin?: number;
}

/** Runs transforms in order over all objects of a release. What is passed in is never changed. */
export async function runTransforms(
  objects: readonly KubeObject[],
  transforms: readonly Transform[],
  { findCrd, ...releaseContext }: Omit<TransformContext, 'objects'> & { findCrd?: CrdFinder },
): Promise<TransformResult> {
  const problems: Problem[] = [];
  let current = objects.map((object, origin): Tracked => ({ object, origin }));
  for (const transform of transforms) {
    const context: TransformContext = { ...releaseContext, objects: current.map(({ object }) => object) };
    if (transform.type === 'each' && transform.readsSchemas)
      context.schemaOf = await readSchemas(context.objects, findCrd);
    current =
      transform.type === 'all'
        ? await runOnAll(current, transform, context)
        : runOnEach(current, transform, context, problems);
  }
  return {
    objects: current.map(({ object, origin }) => {
      const before = origin === undefined ? undefined : objects[origin];
      return before && jsonEqual(before, object) ? before : object;
    }),
    origins: current.map(({ origin }) => origin),
    problems,
  };
}

function runOnEach(
  all: Tracked[],
  transform: EachTransform,
  context: TransformContext,
  problems: Problem[],
): Tracked[] {
  const { target, declaredAt } = transform;
  // Most transforms never look at the other objects, so they are copied only for those that do.
  let copies: KubeObject[] | undefined;
  const guarded: TransformContext = {
    ...context,
    get objects() {
      copies ??= context.objects.map(cloneJson);
      return copies;
    },
  };
  let matched = false;
  const results = all.flatMap((tracked) => {
    try {
      for (const text of target?.misses?.(tracked.object, context) ?? []) {
        problems.push({ ...missed(tracked.object, text, context), ...declaredAt });
      }
      if (target && !target.matches(tracked.object, context)) return tracked;
      matched = true;
      const draft = cloneJson(tracked.object);
      const result = transform.run(draft, guarded);
      return result === null ? [] : { ...tracked, object: checkedResult(result === undefined ? draft : result) };
    } catch (cause) {
      throw failure(cause, `a transform failed on ${formatRef(refOf(tracked.object))}`, transform, context);
    }
  });
  if (target && !target.optional && !matched) {
    problems.push({
      severity: 'warning',
      code: 'unmatched-transform',
      message: `the transform for ${target.description} matches no object`,
      hint: 'correct its target, or remove it',
      release: formatRelease(context.release),
      context: context.context,
      ...declaredAt,
    });
  }
  return results;
}

function missed(object: KubeObject, text: string, { release, context, schemaOf }: TransformContext): Problem {
  const name = formatRef(refOf(object));
  const lacksSchema = !isBuiltIn(object) && !schemaOf?.(object);
  const cause = lacksSchema ? 'its CRD is neither in the release nor could it be read from a cluster; ' : '';
  return {
    severity: 'warning',
    code: 'incomplete-transform',
    message: `${name} ${text}`,
    hint: `${cause}set that in the chart's values or with forKind(), or leave the object out of the transform's target`,
    release: formatRelease(release),
    context,
    object: name,
  };
}

function checkedResult(result: unknown): KubeObject {
  refusePromise(result);
  if (typeof result !== 'object' || Array.isArray(result)) {
    throw new KeelsonError(
      'transform-failed',
      `it returned ${Array.isArray(result) ? 'a list' : `a ${typeof result}`}`,
      {
        hint: 'return an object, null to drop it, or nothing; put braces around the body of an arrow function',
      },
    );
  }
  return toKubeObject(result, 'its result');
}

async function runOnAll(all: Tracked[], transform: AllTransform, context: TransformContext): Promise<Tracked[]> {
  // A hook may share its name with another hook or object, so each identity keeps a queue.
  const origins = new Map<string, (number | undefined)[]>();
  for (const { object, origin } of all) addToGroup(origins, objectKey(refOf(object)), origin);
  try {
    const results = await transform.run(context.objects.map(cloneJson), context);
    return results.map((object) => ({ object, origin: origins.get(objectKey(refOf(object)))?.shift() }));
  } catch (cause) {
    if (cause instanceof Error && cause.name === 'AbortError') throw cause;
    throw failure(cause, `${transform.description} failed`, transform, context);
  }
}

function failure(cause: unknown, step: string, transform: Transform, { release }: TransformContext): KeelsonError {
  const known = cause instanceof KeelsonError ? cause : undefined;
  const declaredAt = transform.type === 'each' ? transform.declaredAt : undefined;
  const { file, line, column } = known?.file ? known : (locateError(cause, declaredAt?.file) ?? declaredAt ?? {});
  return new KeelsonError('transform-failed', `release ${formatRelease(release)}: ${step}: ${messageOf(cause)}`, {
    hint: known?.hint ?? 'correct the transform, or limit it to the objects it is meant for, as with forKind()',
    file,
    line,
    column,
    cause,
  });
}
