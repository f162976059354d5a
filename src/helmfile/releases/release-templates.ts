import { mapValues } from '../../core/data/json.js';
import type { Value } from '../../gotemplate/index.js';
import { OLD_BOOLEANS, toYamlPretty } from '../../yaml/index.js';
import { parseDataMap } from '../data/data.js';
import type { Place } from '../format/place.js';
import { Entry } from '../format/readers.js';
import type { ReleaseSpec, SetValueSpec } from '../format/spec.js';
import type { LoadContext } from '../read/context.js';
import type { State } from '../read/environment.js';
import type { HelmfileDeclaration } from '../read/project.js';
import { releaseDataMaker } from '../read/template-data.js';
import { inheritTemplates } from './inherit.js';

const MAX_ROUNDS = 6;

type Render = (text: string, place: Place) => string;

/** The releases of a state file with templates inherited, their keys rendered, and the file's own overrides applied. */
export function resolveReleases(state: State, context: LoadContext): Pick<HelmfileDeclaration, 'spec' | 'context'>[] {
  const { helmDefaults, commonLabels, apiVersions, kubeVersion, namespace, kubeContext } = state.spec;
  const dataFor = releaseDataMaker(state);
  return inheritTemplates(state.spec, context).map((inherited) => {
    const completed = {
      ...inherited,
      kubeContext: inherited.kubeContext || helmDefaults?.kubeContext,
      labels: { ...inherited.labels, ...commonLabels },
      apiVersions: inherited.apiVersions?.length ? inherited.apiVersions : apiVersions,
      kubeVersion: inherited.kubeVersion || kubeVersion,
    };
    const rendered = renderUntilStable(completed, (known) => {
      let data: Value | undefined;
      const request = { folder: state.folder, data: () => (data ??= dataFor(known)) };
      return (text, place) => context.templates.renderField(text, place, request);
    });
    const { name, chart, place } = rendered;
    if (!name) throw place.error('missing-key', 'this release has no name', 'add name');
    if (!chart) throw place.error('missing-key', `release "${name}" has no chart`, 'add chart, or inherit it');

    const where = { namespace: namespace || rendered.namespace, kubeContext: kubeContext || rendered.kubeContext };
    const builtIn = { name, namespace: where.namespace ?? '', chart: chart.slice(chart.lastIndexOf('/') + 1) };
    const spec = Object.assign(rendered, where, { name, chart, labels: { ...rendered.labels, ...builtIn } });
    return { spec, context: contextOf(inherited, state) };
  });
}

function contextOf(release: ReleaseSpec, { helmFlags, placement, spec, environment }: State): string | undefined {
  return (
    helmFlags.kubeContext ||
    placement.kubeContext ||
    release.kubeContext ||
    placement.helmDefaults?.kubeContext ||
    spec.environments?.[environment.name]?.kubeContext ||
    undefined
  );
}

/** Keys can refer to each other through `.Release`, so they are rendered again until the result stays the same. */
function renderUntilStable(release: ReleaseSpec, rendererFor: (known: ReleaseSpec) => Render): ReleaseSpec {
  let known = release;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const render = rendererFor(known);
    const next = renderIdentity(release, render);
    if (identityOf(next) === identityOf(known)) return renderRest(next, render);
    known = next;
  }
  const message = `the keys of release "${release.name}" refer to each other in a cycle`;
  throw release.place.error('release-template-cycle', message, 'give one of them a value that does not use .Release');
}

function identityOf({ name, namespace, chart, version, labels }: ReleaseSpec): string {
  return JSON.stringify([name, namespace, chart, version, labels]);
}

function renderIdentity(release: ReleaseSpec, render: Render): ReleaseSpec {
  const { place, labels = {} } = release;
  const result = { ...release, labels: mapValues(labels, (label, key) => render(label, place.at('labels', key))) };
  for (const key of ['name', 'namespace', 'chart', 'version'] as const) {
    result[key] = release[key] && render(release[key], place.at(key)).trim();
  }
  return result;
}

function renderRest(release: ReleaseSpec, render: Render): ReleaseSpec {
  const { place } = release;
  const texts = (key: 'needs' | 'postRendererArgs') => release[key]?.map((text, at) => render(text, place.at(key, at)));
  const path = (entry: Entry) =>
    typeof entry.value === 'string' ? new Entry(render(entry.value, entry.place), entry.place) : entry;
  const content = (entry: Entry) => {
    if (typeof entry.value === 'string') return path(entry);
    return new Entry(parseDataMap(render(toYamlPretty(entry.value), entry.place), place.file), entry.place);
  };
  const setValue = (set: SetValueSpec): SetValueSpec => ({
    place: set.place,
    name: set.name && render(set.name, set.place),
    value: set.value && render(set.value, set.place),
    file: set.file && render(set.file, set.place),
    values: set.values?.map((value) => (typeof value === 'string' ? render(value, set.place) : value)),
  });
  const flag = (key: `${'installed' | 'condition' | 'wait' | 'verify'}Template`) => {
    const template = release[key];
    return template === undefined ? undefined : parseFlag(render(template, place.at(key)).trim(), place.at(key));
  };

  const valuesTemplate = release.valuesTemplate?.map(content);
  const setTemplate = release.setTemplate?.map(setValue);
  return {
    ...release,
    needs: texts('needs'),
    postRendererArgs: texts('postRendererArgs'),
    valuesTemplate,
    values: [...(valuesTemplate ?? []), ...(release.values ?? []).map(path)],
    secrets: release.secrets?.map(path),
    setTemplate,
    set: [...(setTemplate ?? []), ...(release.set ?? [])],
    installed: flag('installedTemplate') ?? release.installed,
    condition: flag('conditionTemplate')?.toString() ?? release.condition,
    wait: flag('waitTemplate') ?? release.wait,
    verify: flag('verifyTemplate') ?? release.verify,
    conditionTemplate: undefined,
    installedTemplate: undefined,
    waitTemplate: undefined,
    verifyTemplate: undefined,
  };
}

function parseFlag(text: string, place: Place): boolean {
  if (/^(true|True|TRUE)$/.test(text)) return true;
  const value = /^(false|False|FALSE|null|~|)$/.test(text) ? false : OLD_BOOLEANS.get(text);
  if (value !== undefined) return value;
  throw place.error('wrong-type', `${place.path.at(-1)} gave "${text}"`, 'make it give true or false');
}
