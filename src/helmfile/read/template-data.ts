import { fromText, type GoMap, STRING_MAP, Struct, stringList, type Value, withType } from '../../gotemplate/index.js';
import type { DataMap } from '../data/data.js';
import { mergeStateValues } from '../data/merge-values.js';
import { flag, number, text } from '../format/readers.js';
import { type ReleaseSpec, releaseKeys } from '../format/spec.js';
import { pointerTo, toValue } from '../templates/template-values.js';
import type { State } from './environment.js';
import { type Environment, stateValuesOf } from './environment.js';

// The data that each kind of template gets as `.`.

export function environmentStruct({ name, kubeContext = '', values, defaults, overrides }: Environment): Struct {
  return new Struct(
    { name: 'environment.Environment' },
    {
      Name: fromText(name),
      KubeContext: fromText(kubeContext),
      Values: toValue(values),
      Defaults: toValue(defaults),
      CLIOverrides: toValue(overrides),
    },
  );
}

/** The data for the parts of a state file, and for an environment's values files. */
export function stateData(
  environment: Environment,
  namespace = '',
  values: DataMap = stateValuesOf(environment),
): Value {
  const Values = toValue(values);
  const shown = { ...environment, values: mergeStateValues(environment.values, environment.overrides, 'all') };
  return new Struct(
    { name: 'state.EnvironmentTemplateData' },
    { Environment: environmentStruct(shown), Namespace: fromText(namespace), Values, StateValues: Values },
  );
}

/** The data for a release's own keys and its values files. All releases of a state file share one `.Values`. */
export function releaseDataMaker(state: State): (release: ReleaseSpec) => Value {
  let shared: Record<string, Value> | undefined;
  return ({ name = '', namespace = '', labels, chart = '', version = '', kubeContext = '' }) => {
    if (!shared) {
      const Values = toValue(state.values);
      shared = {
        Environment: environmentStruct(state.environment),
        Values,
        StateValues: Values,
        KubeContext: fromText(state.spec.kubeContext ?? ''),
        Namespace: fromText(state.spec.namespace ?? ''),
        Chart: fromText(state.spec.chart ?? ''),
      };
    }
    const Release = new Struct(
      { name: 'state.releaseTemplateDataRelease' },
      {
        Name: fromText(name),
        Namespace: fromText(namespace),
        Labels: labelMap(labels),
        Chart: fromText(chart),
        ChartVersion: fromText(version),
        KubeContext: fromText(kubeContext),
      },
    );
    return new Struct({ name: 'state.releaseTemplateData' }, { ...shared, Release });
  };
}

/** `.Release` in hooks and output paths, where it has a field for each of the release's keys. */
export function wholeReleaseStruct(release: ReleaseSpec): Struct {
  const fields: Record<string, Value> = {
    Labels: labelMap(release.labels),
    Needs: stringList((release.needs ?? []).map(fromText)),
    Values: (release.values ?? []).map(({ value }) => toValue(value)),
    Secrets: (release.secrets ?? []).map(({ value }) => toValue(value)),
  };
  const given = new Map<string, unknown>(Object.entries(release));
  for (const [key, reader] of Object.entries(releaseKeys)) {
    const [field, value] = [key.charAt(0).toUpperCase() + key.slice(1), given.get(key)];
    if (reader === text) fields[field] = typeof value === 'string' ? fromText(value) : '';
    if (reader === flag || reader === number) {
      fields[field] = pointerTo(typeof value === 'boolean' || typeof value === 'number' ? value : undefined);
    }
  }
  return new Struct({ name: 'state.ReleaseSpec' }, fields);
}

function labelMap(labels: Record<string, string> = {}): GoMap {
  return withType(STRING_MAP, toValue(labels));
}
