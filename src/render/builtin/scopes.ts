import type { JsonObject } from '../../core/data/json.js';
import {
  CallError,
  fn,
  fromJson,
  fromText,
  type GoMap,
  type GoType,
  int64,
  isMap,
  narrow,
  nilMap,
  retyped,
  STRING_MAP,
  toText,
  type Value,
  withType,
} from '../../gotemplate/index.js';
import type { Chart } from '../chart/load.js';
import type { ChartMetadata } from '../chart/metadata.js';
import { isTable, type ValueNode, type Values } from '../values/tree.js';
import { filesObject } from './files-object.js';
import { encodeYaml } from './functions.js';

function tableAt(values: Value, keys: string[]): GoMap {
  let table: Value | undefined = values;
  for (const key of keys) {
    table = isMap(table) ? table.get(key) : undefined;
    if (!isMap(table)) throw new CallError(`"${toText(key)}" is not a table`);
  }
  return isMap(table) ? table : new Map();
}

/** The type of the root scope, `.Values` and `.Template`. */
export const VALUES: GoType = {
  name: 'common.Values',
  methods: {
    AsMap: fn(['any'], (values) => retyped(tableAt(values, []), undefined)),
    YAML: fn(['any'], (values) => `${encodeYaml(values)}\n`),
    Table: fn(['any', 'string'], (values, path) => retyped(tableAt(values, path.split('.')), VALUES)),
    PathValue: fn(['any', 'string'], (values, path) => {
      const keys = path.split('.');
      const found = tableAt(values, keys.slice(0, -1)).get(keys.at(-1) ?? '');
      if (found === undefined || isMap(found)) throw new CallError(`"${toText(keys.at(-1) ?? '')}" is not a value`);
      return found;
    }),
  },
};

/** Maps that Helm's merging left shared, as globals are, stay shared. */
export function toTemplateValues(values: Values): GoMap {
  const converted = new Map<Values, GoMap>();
  const convertTable = (table: Values): GoMap => {
    const known = converted.get(table);
    if (known) return known;
    const map: GoMap = new Map();
    for (const key of Object.keys(table)) map.set(fromText(key), convert(table[key] ?? null));
    converted.set(table, map);
    return map;
  };
  const convert = (value: ValueNode): Value => {
    if (typeof value === 'bigint') return int64(narrow(value));
    if (Array.isArray(value)) return value.map(convert);
    return isTable(value) ? convertTable(value) : fromJson(value);
  };
  return convertTable(values);
}

const GO_NAMES: Record<string, string> = { apiVersion: 'APIVersion', url: 'URL' };

function withGoNames(fields: object): JsonObject {
  return Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [GO_NAMES[key] ?? key.charAt(0).toUpperCase() + key.slice(1), value]),
  );
}

/** `.Chart`, which in Helm 4 is a map. */
function chartObject(metadata: ChartMetadata, isRoot: boolean): GoMap {
  const { maintainers, dependencies = [], annotations } = metadata;
  const map = fromJson({
    ...withGoNames(metadata),
    Maintainers: maintainers.map(withGoNames),
    Dependencies: dependencies.map(withGoNames),
    IsRoot: isRoot,
  });
  return map.set('Annotations', annotations ? withType(STRING_MAP, fromJson(annotations)) : nilMap(STRING_MAP));
}

/** The `.` of each chart's templates. */
export function buildScopes(root: Chart, values: GoMap, shared: [string, Value][]): Map<Chart, GoMap> {
  const scopes = new Map<Chart, GoMap>();
  const build = (chart: Chart, own: GoMap): GoMap => {
    const subcharts: GoMap = new Map();
    const scope: GoMap = new Map([
      ...shared,
      ['Chart', chartObject(chart.metadata, chart === root)],
      ['Files', filesObject(chart.files)],
      ['Values', chart === root ? withType(VALUES, own) : retyped(own, VALUES)],
      ['Subcharts', subcharts],
    ]);
    for (const subchart of chart.subcharts) {
      const name = fromText(subchart.metadata.name);
      // Helm takes a dot in the name for a path, so such a subchart gets no values.
      const inner = name.includes('.') ? undefined : own.get(name);
      subcharts.set(name, retyped(build(subchart, isMap(inner) ? inner : new Map()), undefined));
    }
    scopes.set(chart, withType(VALUES, scope));
    return scope;
  };
  build(root, values);
  return scopes;
}

/** `.Release`, which notes whether anything that differs between revisions was read. */
export class ReleaseObject extends Map<string, Value> {
  readsRevision = false;

  override get(key: string): Value | undefined {
    if (key === 'Revision' || key === 'IsInstall' || key === 'IsUpgrade') this.readsRevision = true;
    return super.get(key);
  }
  override values = () => this.whole(super.values());
  override entries = () => this.whole(super.entries());
  override [Symbol.iterator] = () => this.entries();
  override forEach: GoMap['forEach'] = (visit) => this.whole(super.forEach(visit));

  private whole<T>(result: T): T {
    this.readsRevision = true;
    return result;
  }
}
