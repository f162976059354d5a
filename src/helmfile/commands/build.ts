import path from 'node:path';
import { mapValues } from '../../core/data/json.js';
import { resolveNeeds } from '../../stack/needs.js';
import { toHelmfileYaml, type YamlValue } from '../../yaml/index.js';
import { type Data, isDataMap } from '../data/data.js';
import { Place } from '../format/place.js';
import { Entry } from '../format/readers.js';
import { stateKeys } from '../format/spec.js';
import type { HelmfileDeclaration, HelmfileProject } from '../read/project.js';
import { dataOf, ReleaseFiles } from '../releases/release-files.js';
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
    const resolved = new Map(
      Object.entries({ ...state.spec, filepath: path.basename(state.file), releases, renderedvalues: undefined }),
    );
    const ordered = Object.fromEntries(Object.keys(stateKeys).map((key) => [key, resolved.get(key)]));
    const document = { ...asWritten({ ...ordered, place: state.spec.place }), renderedvalues: state.values };
    text += `---\n#  Source: ${state.file}\n\n${toHelmfileYaml(document, { keepOrder: true })}`;
  }
  return text;
}

async function releaseKeysOf(declared: HelmfileDeclaration, embedValues: boolean, { context }: HelmfileProject) {
  const spec = { ...declared.spec, version: declared.version };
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

/** The keys as the user wrote them: without `place`, and without empty values. */
function asWritten(spec: Record<string, unknown>): Record<string, YamlValue> {
  const isSpec = spec.place instanceof Place;
  const isEmpty = (key: string, value: unknown) =>
    value === '' || (Array.isArray(value) && value.length === 0 && key !== 'selectors');
  const kept = Object.entries(spec).filter(
    ([key, value]) => !isSpec || (key !== 'place' && value !== undefined && !isEmpty(key, value)),
  );
  return mapValues(Object.fromEntries(kept), plain);
}

function plain(value: unknown): YamlValue {
  if (value instanceof Entry) return value.value;
  if (Array.isArray(value)) return value.map(plain);
  return isDataMap(value) ? asWritten(value) : (value as Data);
}
