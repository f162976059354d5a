// A template that runs a program starts again once the program has ended (see `withoutBlocking`). These wrappers make
// the part before that call do exactly what it did the first time.

import { stringifyExactJson } from '../../core/data/exact-json.js';
import type { Json } from '../../core/data/json.js';
import type { Memo } from '../../core/memo.js';
import { repeatably, undoOnRestart } from '../../core/system/without-blocking.js';
import {
  type FunctionTable,
  type GoFunction,
  type GoMap,
  type ImpureCall,
  isMap,
  sprig,
} from '../../gotemplate/index.js';

/** The functions that change a map in place. The deep ones also change the maps within it. */
const SHALLOW_CHANGES = ['set', 'unset'];
const DEEP_CHANGES = ['setValueAtPath', 'merge', 'mustMerge', 'mergeOverwrite', 'mustMergeOverwrite'];

/** The program may have changed the files that these look at. */
const FILE_FUNCTIONS = ['readFile', 'readDir', 'readDirEntries', 'isFile', 'isDir'];

/** Set only while the synchronous work of `keepingGenerated` runs. */
let keeping: { generated: Memo<Json>; calls: Map<string, number> } | undefined;

/** helmfile's `functions` and Sprig's that change maps, wrapped. `folder` is where relative paths start. */
export function restartable(functions: FunctionTable, folder: string): FunctionTable {
  const ofSprig = Object.entries(sprig).filter(([name]) => [...SHALLOW_CHANGES, ...DEEP_CHANGES].includes(name));
  const all = [...ofSprig, ...Object.entries(functions)];
  return Object.fromEntries(all.map(([name, original]) => [name, wrap(name, original, folder)]));
}

/** For `Host.generate`: random values and the time stay the same when the template starts again. */
export function generate({ name, args, fresh }: ImpureCall): Json {
  const key = stringifyExactJson([name, args]);
  if (!keeping) return repeatably(key, fresh);
  const index = keeping.calls.get(key) ?? 0;
  keeping.calls.set(key, index + 1);
  return keeping.generated.get(`${index} ${key}`, fresh);
}

/** Renders one template so that it generates the same values whenever it is given the same `generated`. */
export function keepingGenerated<T>(generated: Memo<Json>, render: () => T): T {
  const outer = keeping;
  keeping = { generated, calls: new Map() };
  try {
    return render();
  } finally {
    keeping = outer;
  }
}

function wrap(name: string, original: GoFunction, folder: string): GoFunction {
  const isDeep = DEEP_CHANGES.includes(name);
  if (isDeep || SHALLOW_CHANGES.includes(name)) {
    const run = (...args: unknown[]) => {
      undoOnRestart(() => saveMaps(args.flat().filter(isGoMap), { isDeep }));
      return original.run(...args);
    };
    return { ...original, run };
  }
  if (!FILE_FUNCTIONS.includes(name)) return original;
  return {
    ...original,
    run: (...args) => repeatably(JSON.stringify([name, folder, args[0]]), () => original.run(...args)),
  };
}

function saveMaps(roots: GoMap[], { isDeep }: { isDeep: boolean }): () => void {
  const maps = new Set(roots);
  if (isDeep) for (const map of maps) for (const member of map.values()) if (isMap(member)) maps.add(member);
  const saved = [...maps].map((map) => [map, [...map]] as const);
  return () => {
    for (const [map, entries] of saved) {
      map.clear();
      for (const [key, value] of entries) map.set(key, value);
    }
  };
}

function isGoMap(value: unknown): value is GoMap {
  return value instanceof Map;
}
