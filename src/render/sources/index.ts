import type { KubeObject } from '../../core/model/object.js';
import type { ChartSource, Source } from '../../stack/model.js';
import { renderJsonnet } from './jsonnet.js';
import { renderKustomize } from './kustomize.js';
import { renderManifests } from './manifests.js';
import type { SourceOptions } from './options.js';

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
