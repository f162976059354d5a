// Finds text that should have been replaced by a secret before rendering: sops' ciphertext, and references for vals.

import { stringifyExactJson } from '../core/data/exact-json.js';
import { formatPath } from '../core/data/field-path.js';
import { leavesOf, mapValues, objectAt, stringAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { formatRef, groupOf, type KubeObject, refOf } from '../core/model/object.js';
import { isError, type Problem } from '../core/problem.js';
import type { ProblemCode } from '../core/problem-codes.js';
import { type MergedValues, originOf } from './values/layers.js';
import { plainValues } from './values/tree.js';

const FORMS = [
  {
    code: 'encrypted-values',
    // Also in base64, as a helmfile's template may have passed it on.
    pattern: /ENC\[AES256_GCM,data:|^RU5DW0FFUzI1Nl9HQ00s/,
    what: 'is still encrypted with sops',
    hint: 'list the file as sops(file) in a stack file, or under `secrets` in a helmfile; else decrypt it first',
  },
  {
    code: 'unresolved-reference',
    pattern: /(?<![a-z])(?:secret)?ref\+[a-z][a-z\d]{0,63}:\/\/\S/,
    what: 'holds a ref+ reference that nothing resolves',
    hint: 'vals resolves those in the `values` of a helmfile or stack file, but not in remote files of a stack, flags or manifests',
  },
] as const;

const formOf = (text: unknown) =>
  typeof text === 'string' ? FORMS.find(({ pattern }) => pattern.test(text)) : undefined;

/** Whether the text is a whole encrypted file. Something in the cluster may be meant to decrypt that. */
const isSopsDocument = (text: string) => /\bmac"?[:=] ?"?ENC\[/.test(text);

/**
 * A custom resource may hold such text, because its operator may resolve it. To decrypt, it needs sops' metadata too.
 */
function isForOperator(object: KubeObject, code: ProblemCode): boolean {
  const group = groupOf(object.apiVersion);
  const isCustom = group.includes('.') && !group.endsWith('.k8s.io');
  return isCustom && (code !== 'encrypted-values' || stringAt(object, 'sops', 'mac') !== undefined);
}

/** Refuses such text in the values, unless it reaches a custom resource unchanged. */
export function refuseUnresolvedValues(merged: MergedValues, objects: KubeObject[]): void {
  const leaves = leavesOf(plainValues(merged.values)).filter(([, value]) => formOf(value));
  // The `sops` key comes last, because an error that names the password is more useful than one that names `sops.mac`.
  for (const [steps, value] of leaves.sort(([a], [b]) => Number(a[0] === 'sops') - Number(b[0] === 'sops'))) {
    const form = formOf(value);
    const origin = originOf(merged, steps);
    if (!form || (isSopsDocument(String(value)) && origin.file !== '--set-file')) continue;
    const holdsIt = (object: KubeObject) => leavesOf(object).some(([, leaf]) => leaf === value);
    if (objects.some((object) => isForOperator(object, form.code) && holdsIt(object))) continue;
    throw new KeelsonError(form.code, `the value ${formatPath(steps)} ${form.what}`, { ...origin, hint: form.hint });
  }
}

/**
 * Finds such text in objects, however it got there. Inside an embedded file it is only a warning, because the program
 * that reads the file may resolve it.
 */
export function findUnresolved(objects: KubeObject[]): Problem[] {
  return objects.flatMap((object): Problem[] => {
    const decode = (text: unknown) => Buffer.from(String(text), 'base64').toString();
    const readable =
      object.kind === 'Secret' ? { ...object, data: mapValues(objectAt(object, 'data') ?? {}, decode) } : object;
    if (object.kind === 'CustomResourceDefinition' || !/ENC\[|RU5DW0FF|ref\+/.test(stringifyExactJson(readable)))
      return [];
    const found = leavesOf(readable).flatMap(([steps, value]): Problem[] => {
      const form = formOf(value);
      if (!form || isForOperator(object, form.code)) return [];
      const [subject, path] = [formatRef(refOf(object)), formatPath(steps)];
      const severity = String(value).trim().includes('\n') || isSopsDocument(String(value)) ? 'warning' : 'error';
      return [
        {
          severity,
          code: form.code,
          message: `${subject}: ${path} ${form.what}`,
          hint: form.hint,
          object: subject,
          path,
        },
      ];
    });
    return [...found.filter(isError), ...found].slice(0, 1);
  });
}
