import { KeelsonError } from '../core/errors.js';
import type { Problem } from '../core/problem.js';
import { type GraphNode, problemAt, resolveNeeds, spellNeed } from './needs.js';

export type { GraphNode };

interface SelectOptions {
  /** Also take what the matching releases need directly. Default: false. */
  includeNeeds?: boolean;
  /** Also take all that they need, however indirectly. Default: false. */
  includeTransitiveNeeds?: boolean;
}

/** One unit of a schedule. It may start once all of `needs` and `after` have ended. */
export interface Step<T> {
  /**
   * Absent for a step that only keeps others in order: one between two stages, or one for a release that is not
   * selected.
   */
  release?: T;
  /** These steps must have succeeded. */
  needs: Step<T>[];
  /** These steps must have ended, with or without success. */
  after: Step<T>[];
}

export interface ReleaseGraph<T> {
  /** Each release after its needs and after earlier stages; otherwise as declared. */
  order: T[];
  needsOf(node: T): T[];
  dependentsOf(node: T): T[];
  /** The enabled releases that match, in order. */
  select(matches: (node: T) => boolean, options?: SelectOptions): T[];
  /** Each step comes after those it waits for. `reverse` is the order of removal. */
  schedule(selected: Iterable<T>, options?: { reverse?: boolean }): Step<T>[];
}

/**
 * Resolves `needs`. It reports all duplicates, unknown names and cycles in one error. With `onUnmetNeed`, the last two
 * go there instead, and the order is not fit for deploying.
 */
export function buildGraph<T extends GraphNode>(
  nodes: readonly T[],
  onUnmetNeed?: (problem: Problem) => void,
): ReleaseGraph<T> {
  const { needs, problems } = resolveNeeds(nodes);
  const needsOf = (node: T) => needs.get(node) ?? [];
  const { sorted, cycles } = sortByNeeds(nodes, needsOf);
  const found = [...problems, ...cycles];
  refuse(onUnmetNeed ? found.filter(({ code }) => code === 'duplicate-release') : found);
  for (const problem of found) onUnmetNeed?.(problem);

  // `needs` beats stages: a release that needs one of a later stage moves to that stage.
  const stages = new Map<T, number>();
  const stageOf = (node: T) => stages.get(node) ?? node.stage;
  const dependents = new Map(nodes.map((node): [T, T[]] => [node, []]));
  for (const node of sorted) {
    for (const needed of needsOf(node)) {
      stages.set(node, Math.max(stageOf(node), stageOf(needed)));
      dependents.get(needed)?.push(node);
    }
  }
  const order = sorted.sort((a, b) => stageOf(a) - stageOf(b));
  const positions = new Map(order.map((node, index) => [node, index]));
  const inOrder = (some: Iterable<T>) => [...some].sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0));
  const dependentsOf = (node: T) => dependents.get(node) ?? [];

  return {
    order,
    needsOf,
    dependentsOf,
    select(matches, { includeNeeds, includeTransitiveNeeds } = {}) {
      const enabledNeedsOf = (node: T) => needsOf(node).filter(isEnabled);
      const matching = order.filter((node) => isEnabled(node) && matches(node));
      if (includeTransitiveNeeds) return inOrder(closure(matching, enabledNeedsOf));
      return includeNeeds ? inOrder(new Set([...matching, ...matching.flatMap(enabledNeedsOf)])) : matching;
    },
    schedule: (selected, { reverse } = {}) =>
      reverse
        ? toSteps(order.toReversed(), new Set(selected), { waitsFor: dependentsOf, stageOf })
        : toSteps(order, new Set(selected), { waitsFor: needsOf, stageOf }),
  };
}

function isEnabled(node: GraphNode): boolean {
  return node.enabled !== false;
}

function closure<T>(start: T[], next: (node: T) => T[]): Set<T> {
  const reached = new Set(start);
  for (const node of reached) for (const other of next(node)) reached.add(other);
  return reached;
}

/** A depth-first search without recursion, because a chain of needs may be deeper than the call stack allows. */
function sortByNeeds<T extends GraphNode>(nodes: readonly T[], needsOf: (node: T) => T[]) {
  const sorted: T[] = [];
  const cycles: Problem[] = [];
  const states = new Map<T, 'open' | 'done'>();
  const trail: { node: T; visited: number }[] = [];
  const enter = (node: T) => {
    states.set(node, 'open');
    trail.push({ node, visited: 0 });
  };
  for (const root of nodes) {
    if (!states.has(root)) enter(root);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const needed = needsOf(top.node)[top.visited++];
      if (needed === undefined) {
        states.set(top.node, 'done');
        sorted.push(top.node);
        trail.pop();
      } else if (!states.has(needed)) {
        enter(needed);
      } else if (states.get(needed) === 'open') {
        const path = trail.map(({ node }) => node);
        cycles.push(cycleProblem(needed, path.slice(path.indexOf(needed))));
      }
    }
  }
  return { sorted, cycles };
}

function cycleProblem(start: GraphNode, path: GraphNode[]): Problem {
  const names = [...path, start].map((node) => spellNeed(node, { name: '', context: start.context }));
  return problemAt(start, {
    code: 'needs-cycle',
    message: `releases need each other in a cycle: ${names.join(' -> ')}`,
    hint: 'remove one of these needs',
  });
}

function refuse(problems: Problem[]): void {
  const [first] = problems;
  if (!first) return;
  const { hint, file, line, column } = first;
  if (problems.length === 1)
    throw new KeelsonError('invalid-needs', first.message, { hint, file, line, column, problems });
  throw new KeelsonError('invalid-needs', `the releases and their needs have ${problems.length} problems`, {
    problems,
  });
}

/** An empty step separates two stages. Without it, every pair of releases in those stages would need an edge. */
function toSteps<T>(
  order: T[],
  selected: Set<T>,
  { waitsFor, stageOf }: { waitsFor(node: T): T[]; stageOf(node: T): number },
): Step<T>[] {
  const steps: Step<T>[] = [];
  const stepOf = new Map<T, Step<T>>();
  let current: { stage?: number; barrier: Step<T>[]; members: Step<T>[] } = { barrier: [], members: [] };
  for (const node of order) {
    const needs = waitsFor(node).flatMap((other) => stepOf.get(other) ?? []);
    if (!selected.has(node) && needs.length === 0) continue;
    const step: Step<T> = { needs, after: [] };
    if (selected.has(node)) {
      if (stageOf(node) !== current.stage) {
        const barrier = current.members.length > 0 ? [{ needs: [], after: current.members }] : [];
        steps.push(...barrier);
        current = { stage: stageOf(node), barrier, members: [] };
      }
      step.release = node;
      step.after = current.barrier;
      current.members.push(step);
    }
    stepOf.set(node, step);
    steps.push(step);
  }
  return steps;
}
