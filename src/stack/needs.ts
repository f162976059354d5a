import { formatRelease } from '../core/model/release.js';
import { formatLocation, type Location, type Problem } from '../core/problem.js';
import { nearest } from '../core/text/suggest.js';

export interface GraphNode {
  name: string;
  namespace?: string;
  context?: string;
  /** As `[context/][namespace/]name`. */
  needs: readonly string[];
  stage: number;
  /** `false` for a release that may be needed but is never selected. Default: true. */
  enabled?: boolean;
  declaredAt: Location;
}

type Identity = Pick<GraphNode, 'name' | 'namespace' | 'context'>;

/** What each release needs, with a problem for each duplicate and each unknown name. */
export function resolveNeeds<T extends GraphNode>(nodes: readonly T[]): { needs: Map<T, T[]>; problems: Problem[] } {
  const problems: Problem[] = [];
  const byIdentity = new Map<string, T>();
  for (const node of nodes) {
    const earlier = byIdentity.get(keyOf(node));
    // A release may be declared twice if its conditions enable only one of the two.
    if (earlier === undefined || earlier.enabled === false) byIdentity.set(keyOf(node), node);
    else if (node.enabled !== false) problems.push(duplicate(node, earlier));
  }

  const needs = new Map<T, T[]>();
  for (const node of nodes) {
    const found = new Set<T>();
    for (const need of node.needs) {
      const needed = byIdentity.get(keyOf(completeNeed(need, node)));
      if (needed) found.add(needed);
      else if (node.enabled !== false) problems.push(unknownNeed(need, node, nodes));
    }
    needs.set(node, [...found]);
  }
  return { needs, problems };
}

/** A context may hold slashes, as an EKS name does, so the parts are counted from the end. */
function completeNeed(need: string, from: Identity): Identity {
  const parts = need.split('/');
  const name = parts.pop() ?? '';
  const namespace = parts.pop() ?? from.namespace;
  return { name, namespace, context: parts.length > 0 ? parts.join('/') : from.context };
}

function keyOf({ context = '', namespace = '', name }: Identity): string {
  return `${context}/${namespace}/${name}`;
}

/** How `from` would write `node` in its needs. */
export function spellNeed(node: Identity, from: Identity): string {
  if ((node.context ?? '') !== (from.context ?? '')) return keyOf(node);
  return node.namespace || from.namespace ? `${node.namespace ?? ''}/${node.name}` : node.name;
}

export function problemAt(node: GraphNode, problem: Pick<Problem, 'code' | 'message' | 'hint'>): Problem {
  return { severity: 'error', ...problem, release: formatRelease(node), context: node.context, ...node.declaredAt };
}

function duplicate(node: GraphNode, earlier: GraphNode): Problem {
  const first = formatLocation(earlier.declaredAt);
  return problemAt(node, {
    code: 'duplicate-release',
    message: `the release ${formatRelease(node)} is declared twice${first && `, first at ${first}`}`,
    hint: 'remove one, or give it another name, namespace or context',
  });
}

function unknownNeed(need: string, node: GraphNode, nodes: readonly GraphNode[]): Problem {
  const others = nodes.filter((other) => other !== node);
  const name = nearest(completeNeed(need, node).name, new Set(others.map((other) => other.name)));
  const sameName = others.filter((other) => other.name === name);
  const spellings = sameName.map((other) => spellNeed(other, node));
  const closest = nearest(need, spellings) ?? spellings[0];
  return problemAt(node, {
    code: 'unknown-need',
    message: `the release ${formatRelease(node)} needs "${need}", which is not declared`,
    hint: closest ? `did you mean "${closest}"?` : 'declare it, or write it as [context/][namespace/]name',
  });
}
