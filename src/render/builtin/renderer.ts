import { join } from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import type { SecretSink } from '../../core/model/secrets.js';
import { TemplateError } from '../../gotemplate/index.js';
import { splitDocuments } from '../../yaml/manifest.js';
import { type Chart, chartTree } from '../chart/load.js';
import { isInRange } from '../chart/subcharts.js';
import { type Document, parseDocument } from '../documents.js';
import type { LookupQuery, RenderTarget } from '../types.js';
import type { Values } from '../values/tree.js';
import { capabilitiesOf } from './capabilities.js';
import { type Answer, type Execution, type ExecutionInput, executeChart } from './execute.js';
import { Lookups } from './lookups.js';

/** A chart with its subcharts selected, and its values with the defaults filled in. */
export interface ConfiguredChart {
  chart: Chart;
  values: Values;
}

export interface PassOptions extends Pick<ExecutionInput, 'observe' | 'callLog'> {
  answer: Answer;
  /** Lookups to answer as if the object did not exist. */
  hides?(query: LookupQuery): boolean;
}

/** One run through a chart's templates. */
export interface Pass extends Omit<Execution, 'files'> {
  documents: Document[];
  notes: string;
  lookedUp: LookupQuery[];
}

/** Renders for one target, any number of times, reading the cluster and parsing each document only once. */
export class BuiltinRenderer {
  private readonly lookups: Lookups;
  private readonly parsed = new Map<string, { text: string; documents: Document[] }>();

  constructor(
    private readonly releaseName: string,
    private readonly target: RenderTarget,
    secrets: SecretSink,
  ) {
    this.lookups = new Lookups(target.cluster, secrets, target.offlineLookup);
  }

  async run({ chart, values }: ConfiguredChart, { answer, hides, observe, callLog }: PassOptions): Promise<Pass> {
    const { releaseName, target } = this;
    checkKubeVersion(chart, target);
    let lookedUp: LookupQuery[] = [];
    const { files, ...execution } = await this.lookups
      .settle((find, isVoid) => {
        lookedUp = [];
        const lookup = (query: LookupQuery) => {
          lookedUp.push(query);
          return hides?.(query) ? {} : find(query);
        };
        return executeChart({ chart, values, releaseName, target, lookup, answer, observe, callLog, isVoid });
      })
      .catch((error: unknown) => {
        throw error instanceof TemplateError ? withFileOnDisk(error, chart) : error;
      });
    const documents = [...files.keys()]
      .filter((name) => !name.endsWith('NOTES.txt'))
      .sort()
      .flatMap((name) => this.documentsOf(name, files.get(name) ?? ''));
    return { ...execution, documents, lookedUp, notes: files.get(`${chart.metadata.name}/templates/NOTES.txt`) ?? '' };
  }

  private documentsOf(name: string, text: string): Document[] {
    const known = this.parsed.get(name);
    if (known?.text === text) return known.documents;
    const documents = splitDocuments(text).map((piece) => parseDocument(name, piece));
    if (!known) this.parsed.set(name, { text, documents });
    return documents;
  }
}

function checkKubeVersion({ metadata, location }: Chart, target: RenderTarget): void {
  const { version, forConstraints } = capabilitiesOf(target).kubeVersion;
  if (metadata.kubeVersion === '' || isInRange(forConstraints, metadata.kubeVersion)) return;
  const message = `the chart ${metadata.name} needs Kubernetes ${metadata.kubeVersion}, not ${version}`;
  throw new KeelsonError('incompatible-kube-version', message, {
    file: join(location, 'Chart.yaml'),
    hint: target.cluster ? 'pick a version of the chart that supports this cluster' : 'pass --kube-version',
  });
}

/** Templates go by the chart's name; an editor needs the folder. A chart in an archive keeps the name. */
function withFileOnDisk(error: TemplateError, root: Chart): KeelsonError {
  const { code, message, hint, problems, line, column, file = '' } = error;
  const owner = [...chartTree(root)].find(({ path }) => file.startsWith(`${path}/templates/`));
  if (!owner || owner.chart.location.includes('.tgz')) return error;
  const onDisk = join(owner.chart.location, file.slice(owner.path.length));
  return new KeelsonError(code, message, { hint, problems, file: onDisk, line, column, cause: error });
}
