import type { Problem } from '../core/problem.js';
import { formatRelease, type RecordedChart } from '../core/release.js';
import type { ChartSource, Release, Source } from '../stack/model.js';
import { assemble, type Draft } from './assemble.js';
import type { CrdSource } from './crd-schemas.js';
import { writeDocument } from './documents.js';
import { gatherCrds } from './gather-crds.js';
import type { ChartDescription, GeneratedOutcome, PreparedRelease, RenderOptions, RenderTarget } from './types.js';
import { explainValues } from './values/explain.js';
import { type MergedValues, mergeLayers } from './values/layers.js';
import { plainValues } from './values/tree.js';

/** A source, fetched and given its values. */
export interface PreparedSource {
  merged: MergedValues;
  draft(target: RenderTarget): Promise<SourceDraft>;
}

export interface SourceDraft extends Draft {
  chart: RecordedChart;
  notes: string;
  problems: Problem[];
  readsRevision: boolean;
  readsApiVersions: boolean;
  generated?: GeneratedOutcome;
}

/** Fetches a release's source and merges its values. */
export async function prepareRelease(release: Release, options: RenderOptions): Promise<PreparedRelease> {
  options.signal?.throwIfAborted();
  const source = (await release.resolveSource?.(release.source)) ?? release.source;
  const { merged, draft } =
    source.type === 'chart'
      ? await (await import('./chart-release.js')).prepareChart(release, source, options)
      : await prepareObjects(release, source, options);
  const values = plainValues(merged.values);

  return {
    values,
    explainValues: () => explainValues(merged),
    async render(target) {
      options.signal?.throwIfAborted();
      const id = { name: release.name, namespace: target.namespace };
      const cluster: CrdSource | undefined = target.cluster;
      const context = cluster?.context ?? release.context;
      const drafted = await draft(target);
      const { chart, notes, readsRevision, readsApiVersions, generated = { changes: [], freshFields: [] } } = drafted;
      const placed = release.gathersCrds ? gatherCrds(drafted, release.settings) : drafted;
      const { problems, ...content } = await assemble(placed, release.transforms, {
        release: id,
        environment: options.environment,
        context,
        findCrd: cluster?.findCrd,
        addedSource: `${chart.metadata.name}/templates/transformed.yaml`,
      });
      const metadata = { ...chart.metadata, ...('recordAs' in source ? source.recordAs : undefined) };
      return {
        rendered: { ...content, chart: { ...chart, metadata }, values, notes },
        problems: [...merged.problems, ...drafted.problems, ...problems].map((problem) => ({
          release: formatRelease(id),
          ...problem,
        })),
        readsRevision,
        readsApiVersions,
        generated,
      };
    },
  };
}

/** Fetches all that a release's source needs, without reading its values. Only a chart has a description. */
export async function describeSource(
  release: Release,
  options: Pick<RenderOptions, 'fetcher' | 'secrets' | 'signal'>,
): Promise<ChartDescription | undefined> {
  const source = (await release.resolveSource?.(release.source)) ?? release.source;
  if (source.type === 'chart') return (await import('./chart-release.js')).describeChart(source, options.fetcher);
  if (source.type === 'manifests') await (await import('./sources/index.js')).renderSource(source, options);
  return undefined;
}

/** A source other than a chart. Its record names a chart all the same, so that Helm can work with the release. */
async function prepareObjects(
  release: Release,
  source: Exclude<Source, ChartSource>,
  options: RenderOptions,
): Promise<PreparedSource> {
  const { renderSource } = await import('./sources/index.js');
  const [objects, layers] = await Promise.all([renderSource(source, options), release.loadValues()]);
  const { name } = release;
  const description = `Objects from ${source.type}, deployed by keelson`;
  const draft: SourceDraft = {
    chart: { metadata: { apiVersion: 'v2', name, version: '0.0.0', type: 'application', description } },
    documents: objects.map((object) => writeDocument(`${name}/templates/${source.type}.yaml`, object)),
    crds: [],
    notes: '',
    problems: [],
    readsRevision: false,
    readsApiVersions: false,
  };
  return { merged: mergeLayers(layers, { secrets: options.secrets, defaults: () => ({}) }), draft: async () => draft };
}
