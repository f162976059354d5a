import type { KubeObject } from '../../core/model/object.js';
import type { SecretSink } from '../../core/model/secrets.js';
import type { Fetcher } from '../../fetch/types.js';
import type { ChartSource, Source } from '../../stack/model.js';
import { renderJsonnet } from './jsonnet.js';
import { renderKustomize } from './kustomize.js';
import { renderManifests } from './manifests.js';

export interface SourceOptions {
  fetcher: Fetcher;
  secrets: SecretSink;
  signal?: AbortSignal;
}

/** The objects of a source other than a chart, in the order it gives them and with their names untouched. */
export function renderSource(source: Exclude<Source, ChartSource>, options: SourceOptions): Promise<KubeObject[]> {
  switch (source.type) {
    case 'manifests':
      return renderManifests(source, options);
    case 'kustomize':
      return renderKustomize(source, options);
    case 'jsonnet':
      return renderJsonnet(source, options);
  }
}
