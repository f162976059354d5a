import { existsSync } from 'node:fs';
import path from 'node:path';
import { getOwn, type Json, jsonEqual } from '../../core/data/json.js';
import { resolveNeeds } from '../../stack/needs.js';
import { compareKeys, toHelmfileYaml, type YamlValue } from '../../yaml/index.js';
import { type Data, isDataMap } from '../data/data.js';
import { Place } from '../format/place.js';
import { Entry } from '../format/readers.js';
import type { HelmfileDeclaration, HelmfileProject } from '../read/project.js';
import { dataOf, ReleaseFiles } from '../releases/release-files.js';
import { AS_WRITTEN, LAYOUTS, type Layout, STATE } from './build-layout.js';
import { graphNodesOf, helmfileId } from './release-nodes.js';

/** As helmfile's `build`: each state file with its parts, bases and templates resolved. */
export async function formatState(project: HelmfileProject, { embedValues = false } = {}): Promise<string> {
  const { needs } = resolveNeeds(graphNodesOf(project));
  const needsOf = new Map([...needs].map(([{ declared }, needed]) => [declared, needed.map(helmfileId)]));
  let text = '';
  for (const state of project.states) {
    const selected = project.releases.filter((release) => release.state === state && release.selected);
    const releases = await Promise.all(
      selected.map(async (release) => ({
        ...(await releaseKeysOf(release, embedValues, project)),
        needs: needsOf.get(release),
      })),
    );
    const kustomizeBinary = project.context.options.kustomizeBinary || state.spec.kustomizeBinary;
    const resolved = { filepath: path.basename(state.file), kustomizeBinary, releases, renderedvalues: state.values };
    const document = asStruct({ ...state.spec, ...resolved }, STATE);
    text += `---\n#  Source: ${state.file}\n\n${toHelmfileYaml(document, { keepOrder: true })}`;
  }
  return text;
}

async function releaseKeysOf(declared: HelmfileDeclaration, embedValues: boolean, { context }: HelmfileProject) {
  const spec = {
    ...declared.spec,
    version: declared.version,
    chartPath: declared.spec.chartPath || localPathOf(declared),
  };
  if (!embedValues) return spec;
  const files = new ReleaseFiles(declared, context);
  const embed = async (entries: Entry[] = [], what: string) =>
    (await files.read(entries, what, spec.valuesPathPrefix)).map((content) => new Entry(dataOf(content), spec.place));
  // Secrets are embedded as they are on disk: encrypted.
  return {
    ...spec,
    values: await embed(spec.values, 'values file'),
    secrets: await embed(spec.secrets, 'secrets file'),
  };
}

/** helmfile notes where it found a chart that is on disk. */
function localPathOf({ spec, state, enabled }: HelmfileDeclaration): string | undefined {
  const chart = state.spec.chart || spec.chart;
  const isFound = enabled && spec.installed !== false && existsSync(path.resolve(state.folder, chart));
  return isFound ? path.join(chart, '.') : undefined;
}

function asStruct(spec: Record<string, unknown>, { keys, whenSet, always }: Layout): Record<string, YamlValue> {
  const all = [...new Set([...keys, ...Object.keys(spec)])].filter((key) => key !== 'place');
  const entries = all.flatMap((key): [string, YamlValue][] => {
    const value = spec[key] === undefined ? undefined : asYaml(spec[key], getOwn(LAYOUTS, key));
    const isKept = whenSet.includes(key) || !isZero(value, key);
    const shown = isKept ? value : getOwn(always, key);
    return shown === undefined ? [] : [[key, shown]];
  });
  return Object.fromEntries(entries);
}

function isZero(value: YamlValue | undefined, key: string): boolean {
  if (!value || typeof value !== 'object') return !value;
  if (key === 'helmDefaults') return jsonEqual(value as Json, LAYOUTS.helmDefaults?.always as Json);
  return Object.keys(value).length === 0;
}

/** `layout` is for the structs in the value. The keys of any other map are sorted. */
function asYaml(value: unknown, layout = AS_WRITTEN): YamlValue {
  if (value instanceof Entry) return asYaml(value.value);
  if (Array.isArray(value)) return value.map((item) => asYaml(item, layout));
  if (!isDataMap(value)) return value as Data;
  if (value.place instanceof Place) return asStruct(value, layout);
  const keys = Object.keys(value).sort((a, b) => compareKeys(a, b, 3));
  return Object.fromEntries(keys.map((key) => [key, asYaml(value[key], layout)]));
}
