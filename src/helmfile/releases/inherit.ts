import { getOwn } from '../../core/data/json.js';
import type { ProblemCode } from '../../core/problem-codes.js';
import { suggest } from '../../core/text/suggest.js';
import { isUnset, mergeFields } from '../format/merge-specs.js';
import type { Place } from '../format/place.js';
import { flag, number } from '../format/readers.js';
import { type ReleaseSpec, releaseKeys, type StateSpec } from '../format/spec.js';
import type { LoadContext } from '../read/context.js';

export const MAX_INHERITED_TEMPLATES = 10_000;

/**
 * helmfile stores these keys as pointers, and `inherit` copies the pointer. So a release that overrides one also
 * changes the template for the releases after it. keelson does the same, since that decides what is installed, and
 * warns.
 */
const SHARED_KEYS = Object.entries(releaseKeys)
  .filter(([, reader]) => reader === flag || reader === number)
  .map(([key]) => key)
  .filter((key) => !['insecureSkipTLSVerify', 'plainHttp', 'forceGoGetter'].includes(key))
  .concat(
    'missingFileHandler',
    'postRenderer',
    'cascade',
    'serverSide',
    'conditionTemplate',
    'installedTemplate',
    'waitTemplate',
    'verifyTemplate',
  );

interface SharedValue {
  value: unknown;
  template: string;
  /** The release that changed it. */
  changedBy?: ReleaseSpec;
}

interface Layer {
  spec: ReleaseSpec;
  sharedValues: Map<string, SharedValue>;
}

/** The releases of a state file, each merged over the templates that it inherits. */
export function inheritTemplates(state: StateSpec, context: LoadContext): ReleaseSpec[] {
  const { templates = {}, defaultInherit = [], releases = [] } = state;
  const layers = new Map(Object.entries(templates).map(([name, spec]) => [name, layerOf(spec, name)]));

  return releases.map((release) => {
    if (!release.inherit && defaultInherit.length === 0) return release;
    let budget = MAX_INHERITED_TEMPLATES;
    function resolve(own: Layer, inherits: NonNullable<ReleaseSpec['inherit']>, chain: string[]): Layer {
      const parents = inherits.flatMap(({ template, except = [], place }) => {
        const name = template?.trim();
        if (!name) return [];
        const layer = layers.get(name) ?? unknownTemplate(name, [...layers.keys()], place);
        if (chain.includes(name) || --budget < 0) {
          const message = `release templates inherit in a cycle, or too many times: ${[...chain, name].join(' → ')}`;
          throw place.error('inherit-cycle', message, 'remove one of these inherits');
        }
        const { spec, sharedValues } = resolve(layer, layer.spec.inherit ?? [], [...chain, name]);
        for (const key of except) delete spec[key];
        return { spec, sharedValues };
      });
      const blank: Layer = { spec: { place: own.spec.place }, sharedValues: new Map() };
      return [...parents, own].reduce((lower, upper) => mergeLayers(lower, upper, release), blank);
    }

    const named = release.inherit ?? [];
    const byDefault = defaultInherit
      .filter((name) => !named.some(({ template }) => template === name))
      .map((template) => ({ template, place: state.place.at('defaultInherit') }));
    const { spec, sharedValues } = resolve(layerOf(release, ''), [...byDefault, ...named], []);
    for (const [key, entry] of sharedValues) warnAboutSharedValue(release, key, entry, context);
    return {
      ...spec,
      ...Object.fromEntries([...sharedValues].map(([key, { value }]) => [key, value])),
      inherit: undefined,
    };
  });
}

function layerOf(spec: ReleaseSpec, template: string): Layer {
  const shared = Object.entries(spec).filter(([key]) => SHARED_KEYS.includes(key));
  return { spec, sharedValues: new Map(shared.map(([key, value]) => [key, { value, template }])) };
}

function mergeLayers(lower: Layer, upper: Layer, release: ReleaseSpec): Layer {
  const sharedValues = new Map(lower.sharedValues);
  for (const [key, entry] of upper.sharedValues) {
    const old = sharedValues.get(key);
    if (!old) sharedValues.set(key, entry);
    else if (!isUnset(entry.value) && entry.value !== old.value)
      Object.assign(old, { value: entry.value, changedBy: release });
  }
  return { spec: mergeFields(lower.spec, upper.spec, 'append'), sharedValues };
}

function unknownTemplate(name: string, known: string[], place: Place): never {
  const hint = known.length > 0 ? suggest(name, known) : 'declare it under templates';
  throw place.error('unknown-template', `there is no release template "${name}"`, hint);
}

function warnAboutSharedValue(
  release: ReleaseSpec,
  key: string,
  { value, template, changedBy }: SharedValue,
  context: LoadContext,
): void {
  const own = getOwn<unknown>(release, key);
  const subject = `release "${release.name}" has ${key}: ${value}`;
  const warn = (code: ProblemCode, message: string) => {
    const hint = `this is how helmfile reads it; take ${key} out of the template "${template}"`;
    context.report({ severity: 'warning', code, message, hint, ...release.place.at(key).location });
  };
  if (own !== undefined && own !== value) {
    warn('inherit-overrides', `${subject}, because its own ${JSON.stringify(own)} does not override a template`);
  } else if (own === undefined && changedBy && changedBy !== release) {
    warn('inherit-leaks', `${subject}, because release "${changedBy.name}" changed it in the template they share`);
  }
}
