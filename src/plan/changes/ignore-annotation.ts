// The ignore rules that an object carries. Only the rendered object counts. If the live one did, whoever edits an
// object by hand could hide that edit from every plan.
import { stringAt } from '../../core/data/json.js';
import { attempt, KeelsonError } from '../../core/errors.js';
import { parseIgnoreAnnotation } from '../../core/model/ignore-rules.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { IgnoreRule } from '../../core/model/settings.js';
import type { Problem } from '../../core/problem.js';
import { objectError, objectWarning } from '../problems.js';

const IGNORE_ANNOTATION = 'keelson.dev/ignore';

const annotationOf = (object: KubeObject | undefined) => stringAt(object, 'metadata', 'annotations', IGNORE_ANNOTATION);

/** An annotation that cannot be read gives none. `ignoreAnnotationProblems` reports it. */
export function annotatedRules(object: KubeObject | undefined): IgnoreRule[] {
  const text = annotationOf(object);
  return (text && attempt(() => parseIgnoreAnnotation(text))) || [];
}

/** `recorded` is the object in the last revision. */
export function ignoreAnnotationProblems(desired: KubeObject, live?: KubeObject, recorded?: KubeObject): Problem[] {
  const text = annotationOf(desired);
  const liveText = annotationOf(live);
  try {
    if (text) parseIgnoreAnnotation(text);
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    const { code, message, hint } = error;
    return [objectError(refOf(desired), { code, text: `in the annotation ${IGNORE_ANNOTATION}, ${message}`, hint })];
  }
  if (!liveText || liveText === text || liveText === annotationOf(recorded)) return [];
  return [
    objectWarning(refOf(desired), {
      code: 'ignored-key',
      text: `the annotation ${IGNORE_ANNOTATION} was set in the cluster, where it has no effect`,
      hint: 'have the chart or a patch render it, or pass --ignore',
    }),
  ];
}
