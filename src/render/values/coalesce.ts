import { getOwn, setOwn } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import type { Chart } from '../chart/load.js';
import { copyValues, isTable, type Values } from './tree.js';

/** What a null does: `delete` the default beneath it, or `keep` the null for a later merge. */
type Nulls = 'delete' | 'keep';

/** A copy of `values`, completed by the defaults of the chart and its subcharts, with globals handed down. */
export function withDefaults(chart: Chart, values: Values, nulls: Nulls = 'delete'): Values {
  return complete(chart, copyValues(values), nulls);
}

function complete(chart: Chart, values: Values, nulls: Nulls): Values {
  const subchartNames = new Set(chart.subcharts.map(({ metadata }) => metadata.name));
  for (const [key, fallback = null] of Object.entries(copyValues(chart.values))) {
    const given = getOwn(values, key);
    // Nulls under a subchart's name must be kept until they are merged with that subchart's defaults.
    const inner = given !== undefined && subchartNames.has(key) ? 'keep' : nulls;
    if (inner === 'delete' && isTable(fallback)) dropNulls(fallback);
    if (given === undefined) {
      if (fallback !== null || nulls === 'keep') setOwn(values, key, fallback);
    } else if (given === null && nulls === 'delete') {
      delete values[key];
    } else if (isTable(given) && isTable(fallback)) {
      fillFrom(given, fallback, inner);
    }
  }
  for (const subchart of chart.subcharts) {
    const { name } = subchart.metadata;
    const own = Object.hasOwn(values, name) ? values[name] : {};
    if (!isTable(own)) {
      throw new KeelsonError('invalid-values', `the value "${name}" must be a map, since it goes to that subchart`, {
        hint: `most subcharts are switched on and off by ${name}.enabled`,
      });
    }
    inheritGlobals(own, values);
    setOwn(values, name, complete(subchart, own, nulls));
  }
  return values;
}

/** Gives `values` what it lacks of `fallbacks`, in place. */
export function fillFrom(values: Values, fallbacks: Values, nulls: Nulls): Values {
  for (const [key, fallback] of Object.entries(fallbacks)) {
    const given = getOwn(values, key);
    if (given === undefined) setOwn(values, key, fallback);
    else if (given === null && fallback !== null && nulls === 'delete') delete values[key];
    else if (isTable(given) && isTable(fallback)) fillFrom(given, fallback, nulls);
  }
  return values;
}

function dropNulls(values: Values): void {
  for (const key of Object.keys(values)) {
    const value = values[key];
    if (value === null) delete values[key];
    else if (isTable(value)) dropNulls(value);
  }
}

function inheritGlobals(child: Values, parent: Values): void {
  const { global: own = {} } = child;
  const { global: inherited = {} } = parent;
  if (!isTable(own) || !isTable(inherited)) return;
  for (const [key, value] of Object.entries(inherited)) {
    const present = getOwn(own, key);
    // The copy is one level deep, as in Helm. So a subchart's deeper defaults become visible to its parent too.
    if (!isTable(value)) {
      if (!isTable(present)) setOwn(own, key, value);
    } else if (present === undefined) {
      setOwn(own, key, { ...value });
    } else if (isTable(present)) {
      setOwn(own, key, fillFrom({ ...value }, present, 'keep'));
    }
  }
  child.global = own;
}
