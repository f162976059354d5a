import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { KeelsonError } from '../core/errors.js';
import { stringAt } from '../core/json.js';
import { tryProgram } from '../core/program.js';
import type { ChartFile } from '../core/release.js';
import { toYaml } from '../yaml/index.js';
import { type Document, parseDocument } from './documents.js';
import type { RenderTarget } from './types.js';
import { isTable, type ValueNode, type Values } from './values/tree.js';

export interface HelmRequest {
  releaseName: string;
  /** The whole chart, its dependencies included. */
  files: ChartFile[];
  /** The user's values. */
  values: Values;
  target: RenderTarget;
  skipSchemaValidation: boolean;
  signal?: AbortSignal;
}

const NOTES_CARRIER = 'templates/0-keelson-notes.yaml';
/** Deeper templates run first, and this lies deeper than any subchart's. */
const REVISION_SETTER = `templates/${'0/'.repeat(24)}keelson-revision.yaml`;

/** Helm goes on to check the objects against the cluster. That is the plan's job, and it knows of planned CRDs. */
const FAILED_AFTER_RENDERING = /^Error: (unable to build kubernetes objects|unable to continue with install)/im;

/** Renders by running `helm template` on a temporary copy of the chart. The values never touch the disk. */
export async function renderWithHelm(request: HelmRequest): Promise<{ documents: Document[]; notes: string }> {
  const folder = await mkdtemp(path.join(tmpdir(), 'keelson-chart-'));
  try {
    for (const { name, data } of stagedFiles(request)) {
      await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
      await writeFile(path.join(folder, name), data);
    }
    const { exitCode, stdout, stderr } = await tryProgram('helm', helmArguments(request, folder), {
      input: toYaml(request.values),
      signal: request.signal,
      installHint: 'install Helm, or leave out `--renderer helm`',
    });
    if (exitCode !== 0 && !FAILED_AFTER_RENDERING.test(stderr)) {
      const complaint = /^Error: ([\s\S]*?)(?=^\S*helm\.go:|^level=|^time=|$(?![\s\S]))/m.exec(stderr)?.[1] ?? stderr;
      throw new KeelsonError('template-failed', `helm: ${complaint.trim()}`, {
        hint: 'check the values, or correct the chart',
      });
    }
    return parseHelmOutput(stdout);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** `helm template` prints no notes and always renders revision 1. Two small templates make up for that. */
function stagedFiles({ files, target }: HelmRequest): ChartFile[] {
  // The rules were applied when the chart was read, and must not now hide what was added to it.
  const staged = files.filter(({ name }) => name !== '.helmignore');
  const add = (name: string, text: string) => staged.push({ name, data: Buffer.from(text) });
  if (target.revision !== 1) add(REVISION_SETTER, `{{ $_ := set .Release "Revision" ${target.revision} }}`);
  if (files.some(({ name }) => name === 'templates/NOTES.txt')) {
    const notes = '{{ include (print .Template.BasePath "/NOTES.txt") . | replace "<no value>" "" | b64enc | quote }}';
    const metadata = '{name: notes, annotations: {helm.sh/hook: test}}';
    add(NOTES_CARRIER, `apiVersion: v1\nkind: ConfigMap\nmetadata: ${metadata}\nnotes: ${notes}\n`);
  }
  return staged;
}

function helmArguments({ releaseName, target, values, skipSchemaValidation }: HelmRequest, folder: string): string[] {
  const { cluster, kubeVersion, apiVersions = [] } = target;
  const flags = [
    `--namespace=${target.namespace}`,
    '--values=-',
    ...int64Flags(values, ''),
    target.isUpgrade && '--is-upgrade',
    skipSchemaValidation && '--skip-schema-validation',
    kubeVersion && `--kube-version=${kubeVersion}`,
    ...apiVersions.map((version) => `--api-versions=${version}`),
  ];
  if (cluster) {
    flags.push(
      '--dry-run=server',
      // Helm 3 takes the capabilities from the cluster only with this flag, which Helm 4 refuses beside --dry-run.
      '--disable-openapi-validation',
      // Makes Helm print what it rendered even if its later checks fail.
      '--debug',
      `--kube-context=${cluster.context}`,
      cluster.kubeconfig && `--kubeconfig=${cluster.kubeconfig}`,
    );
  }
  return ['template', ...flags.filter((flag): flag is string => Boolean(flag)), '--', releaseName, folder];
}

/** A number in a values file is a float to Helm, so the whole numbers of `--set` are handed over as such again. */
function int64Flags(value: ValueNode | undefined, key: string): string[] {
  if (typeof value === 'bigint') return [`--set=${key}=${value}`];
  if (Array.isArray(value)) return value.flatMap((item, index) => int64Flags(item, `${key}[${index}]`));
  return Object.entries(isTable(value) ? value : {}).flatMap(([name, member]) =>
    int64Flags(member, `${key && `${key}.`}${name.replace(/[\\.,=[]/g, '\\$&')}`),
  );
}

export function parseHelmOutput(output: string): { documents: Document[]; notes: string } {
  const [, ...pieces] = output.split(/^---\n# Source: (.*)\n/m);
  const documents: Document[] = [];
  let notes = '';
  for (let index = 0; index < pieces.length; index += 2) {
    const document = parseDocument(pieces[index] ?? '', (pieces[index + 1] ?? '').replace(/\n$/, ''));
    if (!document.source.endsWith(NOTES_CARRIER)) documents.push(document);
    else notes = Buffer.from(stringAt(document.objects[0], 'notes') ?? '', 'base64').toString();
  }
  return { documents, notes };
}
