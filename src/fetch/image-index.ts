import { type JsonObject, objectsAt, parseJson, stringAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { DIGEST } from './digest.js';

export const MANIFEST_TYPES = ['application/vnd.oci.image.manifest.v1+json', 'application/vnd.oci.image.index.v1+json'];
/** The second is what Helm pushed before 3.7. */
const CHART_LAYERS = ['application/vnd.cncf.helm.chart.content.v1.tar+gzip', 'application/tar+gzip'];
export const MAX_INDEXED_MANIFESTS = 100;

export function chartLayerOf(manifest: Buffer): JsonObject | undefined {
  return objectsAt(parseJson(manifest), 'layers').find(({ mediaType }) => CHART_LAYERS.includes(String(mediaType)));
}

/**
 * The chart's manifest, if `top` is an image index that leads to one, else `top`. An index may also hold images,
 * attestations and further indexes.
 */
export async function findChartManifest(
  top: Buffer,
  subject: string,
  download: (digest: string) => Promise<Buffer>,
): Promise<Buffer> {
  const refuse = (fault: string) =>
    new KeelsonError('not-a-chart', `${subject} is an image index with ${fault}`, {
      hint: "name the chart's own manifest, by adding @sha256:… to the address",
    });
  const digests = new Set(manifestsIn(top));
  const charts = new Map<string | undefined, Buffer>();
  // The loop also visits the digests that it adds.
  for (const digest of digests) {
    if (digests.size > MAX_INDEXED_MANIFESTS) throw refuse(`more than ${MAX_INDEXED_MANIFESTS} manifests`);
    const manifest = await download(digest);
    const layer = chartLayerOf(manifest);
    if (layer) charts.set(stringAt(layer, 'digest'), manifest);
    for (const inner of manifestsIn(manifest)) digests.add(inner);
  }
  // Helm takes whichever it happens to download last.
  if (charts.size > 1) throw refuse(`${charts.size} different charts`);
  return [...charts.values()][0] ?? top;
}

function manifestsIn(index: Buffer): string[] {
  return objectsAt(parseJson(index), 'manifests')
    .filter(({ mediaType }) => MANIFEST_TYPES.includes(String(mediaType)))
    .map(({ digest }) => String(digest))
    .filter((digest) => DIGEST.test(digest));
}
