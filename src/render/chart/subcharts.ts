import { isJsonObject, type Json } from '../../core/data/json.js';
import { parseConstraint, parseVersion, satisfies } from '../../core/formats/semver.js';
import { fillFrom, withDefaults } from '../values/coalesce.js';
import { copyValues, nestUnder, tableAt, type Values, valueAt } from '../values/tree.js';
import type { Chart } from './load.js';
import type { Dependency } from './metadata.js';

/** The chart as it renders for these values: aliases applied, disabled subcharts gone, values imported. */
export function selectSubcharts(chart: Chart, values: Values): Chart {
  return importValues(select(chart, values, []));
}

/** The chart with every subchart switched on. Its values are all those that a user may set. */
export function withAllSubcharts(chart: Chart): Chart {
  const expand = (parent: Chart): Chart => {
    const aliased = applyAliases(parent);
    return { ...aliased, subcharts: aliased.subcharts.map(expand) };
  };
  return importValues(expand(chart));
}

export function isInRange(version: string, range: string): boolean {
  const [parsed, constraint] = [parseVersion(version), parseConstraint(range)];
  return parsed !== undefined && constraint !== undefined && satisfies(parsed, constraint);
}

export function fulfils({ metadata }: Chart, dependency: Dependency): boolean {
  return metadata.name === dependency.name && isInRange(metadata.version, dependency.version);
}

/** Counts the charts that would render with every subchart switched on, without creating them. */
export function countCharts({ metadata: { dependencies = [] }, subcharts }: Chart): number {
  const uses = (subchart: Chart) => dependencies.filter((wanted) => fulfils(subchart, wanted)).length || 1;
  return subcharts.reduce((sum, subchart) => sum + uses(subchart) * countCharts(subchart), 1);
}

/** A subchart that matches no dependency still renders under its own name, even if only its version does not match. */
function applyAliases(chart: Chart): Chart {
  const declared = chart.metadata.dependencies;
  if (!declared) return chart;
  const subcharts = chart.subcharts.filter((subchart) => !declared.some((wanted) => fulfils(subchart, wanted)));
  const dependencies = declared.map((wanted) => {
    const name = wanted.alias || wanted.name;
    const found = chart.subcharts.find((subchart) => fulfils(subchart, wanted));
    if (found) subcharts.push({ ...found, metadata: { ...found.metadata, name } });
    return { ...wanted, name, enabled: true };
  });
  return { ...chart, metadata: { ...chart.metadata, dependencies }, subcharts };
}

function select(declared: Chart, given: Values, path: string[]): Chart {
  if (!declared.metadata.dependencies) return declared;
  const chart = applyAliases(declared);
  const all = chart.metadata.dependencies ?? [];
  const values = withDefaults(chart, given);
  const off = new Set(all.filter((dependency) => !isEnabled(dependency, values, path)).map(({ name }) => name));
  const dependencies = all.filter(({ name }) => !off.has(name));
  return {
    ...chart,
    metadata: { ...chart.metadata, dependencies: dependencies.length > 0 ? dependencies : undefined },
    subcharts: chart.subcharts
      .filter(({ metadata }) => !off.has(metadata.name))
      .map((subchart) => select(subchart, values, [...path, subchart.metadata.name])),
  };
}

/** The paths of a dependency's condition. Helm does not trim them, so one after ", " never matches. */
export function conditionPaths({ condition }: Dependency): string[][] {
  return condition
    .trim()
    .split(',')
    .filter(Boolean)
    .map((path) => path.split('.'));
}

function isEnabled(dependency: Dependency, values: Values, path: string[]): boolean {
  for (const condition of conditionPaths(dependency)) {
    const answer = valueAt(values, [...path, ...condition]);
    if (typeof answer === 'boolean') return answer;
  }
  const tags = dependency.tags.map((tag) => valueAt(values, ['tags', tag]));
  return tags.includes(true) || !tags.includes(false);
}

function importValues(parent: Chart): Chart {
  const chart = { ...parent, subcharts: parent.subcharts.map(importValues) };
  if (!chart.metadata.dependencies) return chart;
  const defaults = withDefaults(chart, {}, 'keep');
  const imported: Values = {};
  const dependencies = chart.metadata.dependencies.map((dependency) => {
    const imports = dependency.importValues.flatMap(toImport);
    for (const { child, parent: target } of imports) {
      const table = tableAt(defaults, `${dependency.name}.${child}`.split('.'));
      if (table) fillFrom(imported, target === '.' ? table : nestUnder(target.split('.'), table), 'keep');
    }
    return { ...dependency, importValues: imports };
  });
  // What is imported is part of `defaults`, which must not change while it is read.
  const values = Object.keys(imported).length > 0 ? fillFrom(copyValues(defaults), imported, 'keep') : defaults;
  return { ...chart, metadata: { ...chart.metadata, dependencies }, values };
}

function toImport(entry: Json): { child: string; parent: string }[] {
  if (typeof entry === 'string') return [{ child: `exports.${entry}`, parent: '.' }];
  return isJsonObject(entry)
    ? [{ child: String(entry.child ?? '<nil>'), parent: String(entry.parent ?? '<nil>') }]
    : [];
}
