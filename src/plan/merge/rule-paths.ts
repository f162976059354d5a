// What the path of an ignore rule means for one object.
import { ANY_STEP, type PatternStep, parsePath } from '../../core/data/field-path.js';
import { getAt, isJsonObject, type Json } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { isKind } from '../../objects/kinds.js';
import { namesItem } from '../../objects/list-items.js';

/**
 * The steps of a rule's path. A Secret's `stringData` counts as the `data` that it becomes. `data.app.conf` means the
 * key `app.conf`, unless the object has a map `app` there.
 */
export function ruleSteps(path: string, desired: KubeObject, live: KubeObject | undefined): PatternStep[] {
  const written = parsePath(path);
  if (written[0] === 'stringData' && isKind(desired, 'Secret')) written[0] = 'data';
  const steps: PatternStep[] = [];
  let values: Json[] = live ? [desired, live] : [desired];
  while (written.length > 0) {
    const isLast = (taken: number) => taken === written.length;
    const fitting = readingsOfNextStep(written).find(({ step, taken }) =>
      valuesAt(values, [step]).some((value) => isLast(taken) || typeof value === 'object'),
    );
    if (!fitting) break;
    steps.push(fitting.step);
    values = valuesAt(values, [fitting.step]);
    written.splice(0, fitting.taken);
  }
  return [...steps, ...written];
}

/** The first step as it is written, and then each key with dots that the first few steps can spell. */
export function readingsOfNextStep(steps: readonly PatternStep[]): { step: PatternStep; taken: number }[] {
  return steps.flatMap((step, at): { step: PatternStep; taken: number }[] => {
    const parts = steps.slice(0, at + 1);
    if (parts.every((part) => typeof part === 'string')) return [{ step: parts.join('.'), taken: at + 1 }];
    return at === 0 ? [{ step, taken: 1 }] : [];
  });
}

/** Every value that the steps lead to, from any of the roots. */
export function valuesAt(roots: Json[], steps: readonly PatternStep[]): Json[] {
  return steps.reduce((values: Json[], step) => values.flatMap((value) => childrenAt(value, step)), roots);
}

function childrenAt(value: Json, step: PatternStep): Json[] {
  if (Array.isArray(value)) return value.filter((item, index) => step === ANY_STEP || namesItem(step, item, index));
  if (!isJsonObject(value)) return [];
  const children = step === ANY_STEP ? Object.values(value) : typeof step === 'string' ? [getAt(value, step)] : [];
  return children.filter((child) => child !== undefined);
}
