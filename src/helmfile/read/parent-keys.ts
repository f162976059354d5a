import { getOwn } from '../../core/data/json.js';
import { mergeFields } from '../format/merge-specs.js';
import type { StateSpec, SubHelmfileSpec } from '../format/spec.js';
import type { LoadContext } from './context.js';
import type { Environment, State } from './environment.js';

type InheritableKey = Exclude<NonNullable<SubHelmfileSpec['inherits']>[number], 'environments'>;

/** What a sub-helmfile gets from the file that includes it, because `inherits` lists it. */
export interface ParentKeys extends Pick<StateSpec, InheritableKey> {
  /** The parent's state values as they were resolved, not its `environments` key. */
  environment?: Environment;
}

export function parentKeysFor({ inherits = [] }: SubHelmfileSpec, { spec, placement, environment }: State): ParentKeys {
  const all = { ...spec, helmDefaults: placement.helmDefaults };
  return Object.fromEntries(
    inherits.map((key) => (key === 'environments' ? ['environment', environment] : [key, all[key]])),
  );
}

/** The keys of a sub-helmfile, with the parent's beneath them. */
export function withParentKeys(own: StateSpec, parent: ParentKeys, context: LoadContext): StateSpec {
  const spec = { ...own };
  if (parent.repositories) {
    const isReplaced = (name?: string) => own.repositories?.some((repository) => repository.name === name);
    spec.repositories = [...parent.repositories.filter(({ name }) => !isReplaced(name)), ...(own.repositories ?? [])];
  }
  if (parent.helmDefaults) spec.helmDefaults = mergeDefaults(parent.helmDefaults, own.helmDefaults, context);
  if (parent.commonLabels) spec.commonLabels = { ...parent.commonLabels, ...own.commonLabels };
  if (parent.templates) spec.templates = { ...parent.templates, ...own.templates };
  if (parent.apiVersions) spec.apiVersions = [...new Set([...parent.apiVersions, ...(own.apiVersions ?? [])])];
  if (parent.kubeVersion) spec.kubeVersion ||= parent.kubeVersion;
  return spec;
}

type Defaults = NonNullable<StateSpec['helmDefaults']>;

/** As in helmfile, a `false` or `0` counts as not set, and so loses to the parent's value. */
function mergeDefaults(parent: Defaults, own: Defaults | undefined, context: LoadContext): Defaults {
  if (!own) return parent;
  for (const [key, value] of Object.entries(own)) {
    const inherited = getOwn<unknown>(parent, key);
    if ((value !== false && value !== 0) || !inherited) continue;
    context.report({
      severity: 'warning',
      code: 'inherit-overrides',
      message: `helmDefaults has ${key}: ${inherited}, because its own ${value} does not override the parent's`,
      hint: `this is how helmfile reads it; set ${key} on the releases, or take helmDefaults out of inherits`,
      ...own.place.at(key).location,
    });
  }
  return mergeFields(parent, own, 'replace');
}
