import { stringifyExactJson } from '../../core/data/exact-json.js';
import { groupOf, type KubeObject } from '../../core/model/object.js';
import type { ReleaseId } from '../../core/model/release.js';
import { sha256 } from '../../core/sha256.js';
import { builtInKindOf } from '../../objects/kinds.js';

export const CRD_FOLDER = '0-crd';
export const MANIFEST_FOLDER = '1-manifest';
/** Its files have no extension, so that kubectl and Argo CD ignore them. */
export const GENERATED_FOLDER = '.generated';

/** Leaves room for a hash and the extension within the 143 bytes that encrypted home folders allow. */
const MAX_STEM_LENGTH = 120;

/** An object's path in the folder, as in `1-manifest/deployment_shop_web.yaml`. It never depends on other objects. */
export function objectPath(object: KubeObject): string {
  const { apiVersion, kind, metadata } = object;
  const builtIn = builtInKindOf(object);
  const type = [kind.toLowerCase(), builtIn ? '' : groupOf(apiVersion)].filter(Boolean).join('.');
  const name = metadata.name || `${metadata.generateName}${shortHash(stringifyExactJson(object))}`;
  // A hook often has the same name as an object in the manifest, or as a hook of another event.
  const events = metadata.annotations?.['helm.sh/hook'];
  const hook = events ? `hook.${String(events).replace(/\s*,\s*/g, '.')}` : undefined;
  // kubectl applies a folder in the order of its names, and a namespace must exist before what is in it.
  const first = builtIn && kind === 'Namespace' ? '0-' : '';
  const folder = builtIn && kind === 'CustomResourceDefinition' ? CRD_FOLDER : MANIFEST_FOLDER;
  return `${folder}/${first}${safeName([type, metadata.namespace, name, hook].flatMap((part) => part || []))}.yaml`;
}

/** Where a release's generated values are kept. */
export function generatedPath({ namespace, name }: ReleaseId): string {
  return `${GENERATED_FOLDER}/${safeName([namespace, name, 'values'])}`;
}

export function isGeneratedFile(file: string): boolean {
  return file.split('/').at(-2) === GENERATED_FOLDER;
}

/** A file name that every system accepts. If a character had to be changed, even in case, a hash keeps names apart. */
export function safeName(parts: string[]): string {
  const stem = parts
    .map((part) => part.toLowerCase().replace(/[^a-z0-9.-]|^\.|\.$/g, '-'))
    .join('_')
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/, '$1-')
    .slice(0, MAX_STEM_LENGTH);
  return stem === parts.join('_') ? stem : `${stem}+${shortHash(JSON.stringify(parts))}`;
}

function shortHash(text: string): string {
  return sha256(text).slice(0, 10);
}
