import type { SecretSink, SecretTracker } from '../../core/model/secrets.js';
import {
  Budget,
  checkSize,
  evaluateExpression,
  inSource,
  isMapping,
  isNull,
  mapping,
  NULL,
  numberToFloat,
  type Plain,
  type Source,
  sizeOf,
  stringsOf,
  toPlain,
  type Value,
} from '../../hcl/index.js';
import type { DataMap } from '../data/data.js';
import { type Definition, type Root, readHclFile } from './hcl-definitions.js';
import { inOrderOfUse } from './hcl-order.js';

/** The state values of all the HCL files in one list. As in helmfile, every number in them is a float. */
export function readHclValues(sources: Source[], secrets: SecretSink): DataMap {
  const files = sources.map(readHclFile);
  const budget = new Budget();
  const { tracker } = secrets;
  const onCall = tracker && ((args: readonly Value[], result: Value) => followSecrets(args, result, tracker));
  const localsOf = new Map<Source, Value>();
  const result: [string, Plain][] = [];

  const resolve = (definitions: Definition[], root: Root) => {
    const resolved = new Map<string, Value>();
    let size = 0;
    for (const [name, ofName] of inOrderOfUse(definitions, root)) {
      for (const definition of ofName) {
        const { source, offset, expression, uses } = definition;
        inSource(source, offset, () => {
          const used = mapping(uses.map((use) => [use.name, resolved.get(use.name) ?? NULL]));
          const variable = (wanted: string) => (wanted === root ? used : localsOf.get(source));
          const value = evaluateExpression(expression, { variable, budget, onCall });
          size += sizeOf(value);
          checkSize(size);
          const plain = toPlain(value, numberToFloat);
          if (source.isSecret) secrets.add(plain);
          else tracker?.addValues({ [name]: plain });
          const merged = override(resolved.get(name) ?? NULL, value);
          resolved.set(name, merged);
          if (root === 'hv' && definition === ofName.at(-1)) result.push([name, toPlain(merged)]);
        });
      }
    }
    return resolved;
  };

  for (const { source, locals } of files) {
    localsOf.set(
      source,
      inSource(source, 0, () => mapping(resolve(locals, 'local'))),
    );
  }
  resolve(
    files.flatMap(({ values }) => values),
    'hv',
  );
  return Object.fromEntries(result);
}

/** Null keeps the earlier value. Two objects merge and so do two maps, but one of each does not. */
function override(earlier: Value, later: Value): Value {
  if (isNull(later)) return earlier;
  if (!isMapping(earlier) || !isMapping(later) || earlier.type.kind !== later.type.kind) return later;
  const changed = [...later.entries].map(
    ([key, value]) => [key, override(earlier.entries.get(key) ?? value, value)] as const,
  );
  return mapping([...earlier.entries, ...changed], later.type.kind === 'map' ? later.type.element : undefined);
}

/** Masking searches for known secrets, so by itself it would miss `upper(hv.password)`. */
function followSecrets(args: readonly Value[], result: Value, tracker: SecretTracker): void {
  const texts = stringsOf(result);
  if (texts.length === 0) return;
  const given = new Set(args.flatMap(stringsOf));
  const made = texts.filter((text) => !given.has(text));
  if (made.length === 0) return;
  const sources = [...given].flatMap((text) => tracker.locate(text).map(({ start, end }) => text.slice(start, end)));
  if (sources.length > 0) for (const text of made) tracker.addDerived(text, sources);
}
