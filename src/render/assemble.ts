import type { KubeObject } from '../core/model/object.js';
import type { RenderedRelease } from '../core/model/release.js';
import type { Problem } from '../core/problem.js';
import type { Transform, TransformContext } from '../stack/model.js';
import type { CrdFinder } from './crd-schemas.js';
import { type Document, formatDocument, writeDocument } from './documents.js';
import { inInstallOrder } from './install-order.js';

/** What a source rendered, before transforms. */
export interface Draft {
  documents: Document[];
  /** One for each file in `crds/`. */
  crds: Document[];
}

type Assembled = Pick<RenderedRelease, 'manifest' | 'objects' | 'hooks' | 'crds'> & { problems: Problem[] };

/** Runs the transforms, then sorts the documents into manifest and hooks. */
export async function assemble(
  draft: Draft,
  transforms: readonly Transform[],
  context: Omit<TransformContext, 'objects'> & { addedSource: string; findCrd?: CrdFinder },
): Promise<Assembled> {
  const { documents, crds, problems } =
    transforms.length > 0 ? await transformDraft(draft, transforms, context) : { ...draft, problems: [] };
  const kept = inInstallOrder(documents.filter(({ dropped }) => !dropped));
  const manifest = kept.filter(({ hook }) => !hook);
  return {
    manifest: manifest.map(formatDocument).join(''),
    objects: manifest.flatMap(({ objects }) => objects),
    hooks: kept.flatMap(({ hook }) => hook ?? []),
    crds: crds.map(({ source, text, objects }) => ({ source, text, objects })),
    problems: [...[...documents, ...crds].flatMap(({ problem }) => problem ?? []), ...problems],
  };
}

/** A document's own problem is one that `helm template` lets pass, and that only an install would find. */
export function withOnlyWarnings({ documents, crds }: Draft): Draft {
  const soften = ({ problem, ...document }: Document): Document => ({
    ...document,
    problem: problem && { ...problem, severity: 'warning' },
  });
  return { documents: documents.map(soften), crds: crds.map(soften) };
}

async function transformDraft(
  { documents, crds }: Draft,
  transforms: readonly Transform[],
  { addedSource, ...context }: Parameters<typeof assemble>[2],
): Promise<Draft & { problems: Problem[] }> {
  const { runTransforms } = await import('./transform.js');
  const all = [...crds, ...inInstallOrder(documents)];
  const owners = all.flatMap((document) => document.objects.map(() => document));
  const { objects, origins, problems } = await runTransforms(
    all.flatMap((document) => document.objects),
    transforms,
    context,
  );
  const results = new Map<Document | undefined, KubeObject[]>();
  for (const [index, object] of objects.entries()) {
    const owner = owners[origins[index] ?? -1];
    if (!results.has(owner)) results.set(owner, []);
    results.get(owner)?.push(object);
  }
  // A document that no transform touched keeps its text, comments and all.
  const rewrite = (document: Document): Document[] => {
    const after = results.get(document) ?? [];
    const before = document.objects;
    const untouched = after.length === before.length && after.every((object, index) => object === before[index]);
    return untouched ? [document] : after.map((object) => writeDocument(document.source, object));
  };
  const added = results.get(undefined)?.map((object) => writeDocument(addedSource, object)) ?? [];
  return { documents: [...documents.flatMap(rewrite), ...added], crds: crds.flatMap(rewrite), problems };
}
