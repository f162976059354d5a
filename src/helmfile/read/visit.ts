import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import { isFolder } from '../../core/system/folders.js';
import { parseSelector } from '../../stack/selectors.js';
import { matchPaths } from '../data/glob.js';
import type { SubHelmfileSpec } from '../format/spec.js';
import type { LoadContext } from './context.js';
import type { State } from './environment.js';
import { locateFiles } from './files.js';
import { parentKeysFor } from './parent-keys.js';
import { loadState, type SkippedState } from './state.js';
import { type Overrides, overridesFromFlags } from './state-flags.js';

export const MAX_HELMFILE_DEPTH = 32;
export const MAX_HELMFILES = 10_000;

export interface VisitedState extends State {
  /** The selectors of a sub-helmfile, if they replace those of the run. */
  ownSelectors?: string[];
}

interface Visit {
  overrides: Overrides;
  ownSelectors?: string[];
  /** The files that include this one, outermost first. */
  chain: string[];
}

/** Loads a project's state files in the order that helmfile deploys them: each after those it includes. */
export async function visitStates(context: LoadContext): Promise<{ states: VisitedState[]; skipped: SkippedState[] }> {
  const states: VisitedState[] = [];
  const skipped: SkippedState[] = [];
  let count = 0;

  async function visit(fileOrFolder: string, { overrides, ownSelectors, chain }: Visit): Promise<void> {
    for (const file of stateFilesIn(fileOrFolder)) {
      context.options.signal?.throwIfAborted();
      checkLimits([...chain, file], ++count);
      const state = await loadState(file, overrides, context);
      if (!('spec' in state)) {
        skipped.push(state);
        continue;
      }
      for (const sub of state.spec.helmfiles ?? []) {
        const next = {
          overrides: { entries: sub.values ?? [], folder: state.folder, inherited: parentKeysFor(sub, state) },
          ownSelectors: selectorsFor(sub, ownSelectors),
          chain: [...chain, file],
        };
        for (const found of await findSubHelmfiles(sub, state, context)) await visit(found, next);
      }
      states.push({ ...state, ownSelectors });
    }
  }

  const root = path.resolve(context.options.cwd, context.options.file);
  await visit(root, { overrides: overridesFromFlags(context, isFolder(root) ? root : path.dirname(root)), chain: [] });
  return { states, skipped };
}

function stateFilesIn(fileOrFolder: string): string[] {
  if (!isFolder(fileOrFolder)) return [fileOrFolder];
  return ['*.y*ml', '*.y*ml.gotmpl'].flatMap((pattern) => matchPaths(pattern, fileOrFolder)).sort();
}

/** A file may include itself with other values, so a repeated file is not yet a cycle. Only the depth shows one. */
function checkLimits(chain: string[], count: number): void {
  if (chain.length <= MAX_HELMFILE_DEPTH && count <= MAX_HELMFILES) return;
  const file = chain.at(-1) ?? '';
  const cycle = chain.slice(chain.lastIndexOf(file, -2));
  const limit =
    count > MAX_HELMFILES ? `number more than ${MAX_HELMFILES}` : `nest more than ${MAX_HELMFILE_DEPTH} deep`;
  throw new KeelsonError('include-cycle', `helmfiles ${limit}: ${cycle.join(' → ')}`, {
    file,
    hint: 'check that no file includes itself; a pattern such as *.yaml can cause that',
  });
}

function selectorsFor(
  { selectors, selectorsInherited, place }: SubHelmfileSpec,
  parents?: string[],
): string[] | undefined {
  if (selectorsInherited && selectors?.length) {
    throw place.error(
      'conflicting-keys',
      'a sub-helmfile cannot have both selectors and selectorsInherited',
      'drop one',
    );
  }
  if (selectorsInherited) return parents;
  const mustAsk = /^true$|explicit-selector-inheritance/.test(process.env.HELMFILE_EXPERIMENTAL ?? '');
  return selectors ?? (mustAsk ? [] : parents);
}

async function findSubHelmfiles(
  sub: SubHelmfileSpec,
  { spec, folder }: State,
  context: LoadContext,
): Promise<string[]> {
  const { path: name, place, selectors = [] } = sub;
  if (!name) throw place.error('missing-key', 'this sub-helmfile has no path', 'add path');
  if (excludeEachOther(context.options.selectors ?? [], selectors)) {
    context.incomplete.push(`${name} is left out by the selectors`);
    return [];
  }
  const { missingFileHandler, missingFileHandlerConfig } = spec;
  const request = { what: 'sub-helmfile', folder, place, missingFileHandler, missingFileHandlerConfig };
  const found = await locateFiles(name, request, context);
  if (found.length === 0) context.incomplete.push(`the sub-helmfile ${name} does not exist`);
  return found;
}

/** Whether each pair of selectors asks for different values of one label. */
function excludeEachOther(some: string[], others: string[]): boolean {
  const wanted = (selector: string) => parseSelector(selector).filter(({ negated }) => !negated);
  const clash = (a: string, b: string) =>
    wanted(a).some((x) => wanted(b).some((y) => x.key === y.key && x.value !== y.value));
  return some.length > 0 && others.length > 0 && some.every((a) => others.every((b) => clash(a, b)));
}
