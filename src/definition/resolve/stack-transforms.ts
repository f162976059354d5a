import type { KubeObject } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import type { Transform, TransformContext } from '../../stack/model.js';

/** A stack's transform need not match in every release. So we warn only at the end, if it has matched in none. */
export function watchMatches(given: Transform[]): { transforms: Transform[]; unmatched(): Problem[] } {
  const warnings = new Set<Problem>();
  const transforms = given.map((transform): Transform => {
    if (transform.type !== 'each' || !transform.target || transform.target.optional) return transform;
    const { target, declaredAt } = transform;
    const warning: Problem = {
      severity: 'warning',
      code: 'unmatched-transform',
      message: `the stack's transform for ${target.description} matches no object of any release`,
      hint: 'correct its target, or remove it',
      ...declaredAt,
    };
    warnings.add(warning);
    const matches = (object: KubeObject, context: TransformContext) => {
      const matched = target.matches(object, context);
      if (matched) warnings.delete(warning);
      return matched;
    };
    return { ...transform, target: { ...target, optional: true, matches } };
  });
  return { transforms, unmatched: () => [...warnings] };
}
