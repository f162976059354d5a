// A post- hook runs after the manifest's deletes. Its dry run comes before them, so it cannot show what the hook lacks.
import { isJsonObject, type Json } from '../../core/data/json.js';
import { formatRef, type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { objectWarning } from '../problems.js';

/** The fields of a pod spec that name an object of each kind, as their last two keys. */
const REFERENCES: Record<string, RegExp> = {
  ConfigMap: /\bconfigMap(Ref|KeyRef)?\.name$/,
  Secret: /\bsecret(Ref|KeyRef)?\.(name|secretName)$/,
  ServiceAccount: /\.serviceAccount(Name)?$/,
  PersistentVolumeClaim: /\.claimName$/,
};

/** They hold the release's name, which is often the name of its objects too. */
const OWN_ANNOTATIONS = /(helm\.sh|keelson\.dev)\//;

/** Warns of each deleted object that a hook's object names, unless one of `recreated` brings it back first. */
export function deletedReferences(object: KubeObject, deleted: ObjectRef[], recreated: KubeObject[]): Problem[] {
  const back = new Set(recreated.map((one) => objectKey(refOf(one))));
  // Admission webhooks, such as those that inject a sidecar, are told by annotations which objects to read.
  const annotated = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => !OWN_ANNOTATIONS.test(key));
  const fields = [...requiredTexts(object.spec, 'spec')];
  return deleted.flatMap((ref) => {
    const reference = ref.apiVersion === 'v1' && REFERENCES[ref.kind];
    if (!reference || ref.namespace !== object.metadata.namespace || back.has(objectKey(ref))) return [];
    const isNamed =
      annotated.some(([, value]) => value === ref.name) ||
      fields.some(([path, value]) => value === ref.name && reference.test(path));
    if (!isNamed) return [];
    return objectWarning(refOf(object), {
      code: 'unverified',
      text: `this hook may fail, since it names ${formatRef(ref)}, which is deleted before it runs`,
      hint: 'make that object a hook of the same event with a lower weight, or run this hook before the delete',
    });
  });
}

function* requiredTexts(value: Json | undefined, path: string): Generator<[path: string, text: string]> {
  if (typeof value === 'string') yield [path, value];
  else if (Array.isArray(value)) for (const item of value) yield* requiredTexts(item, path);
  else if (isJsonObject(value) && value.optional !== true) {
    for (const [key, member] of Object.entries(value)) yield* requiredTexts(member, `${path}.${key}`);
  }
}
