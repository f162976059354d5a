import type { Draft } from './assemble.js';
import { type Document, writeDocument } from './documents.js';

const isCrd = ({ kind }: { kind: string }) => kind === 'CustomResourceDefinition';

/**
 * Puts all CRDs in one place, as helmfile does when it patches a chart: among the templates if the chart has
 * `templates/crds/`, else in `crds/`. If they were in our manifest but not in helmfile's, its next sync would delete
 * them.
 */
export function gatherCrds({ documents, crds }: Draft, { skipCRDs }: { skipCRDs: boolean }): Draft {
  // A file that could not be read has no objects, and must stay for its problem to be reported.
  const split = (file: Document) =>
    file.problem ? file : file.objects.map((object) => writeDocument(file.source, object));
  if (documents.some(({ source }) => /^[^/]+\/templates\/crds\//.test(source))) {
    return skipCRDs ? { documents, crds } : { documents: [...documents, ...crds.flatMap(split)], crds: [] };
  }
  return { documents: documents.filter((one) => !isCrd(one)), crds: [...crds, ...documents.filter(isCrd)] };
}
