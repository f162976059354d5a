import { buildGraph } from '../../graph.js';
import type { DeclaredRelease, HelmfileProject } from '../project.js';
import { formatColumns } from './columns.js';

/** As helmfile's `show-dag`: a table for each state file, with releases in the groups that can be deployed together. */
export function formatDag({ states, releases }: HelmfileProject): string {
  const graph = buildGraph(
    releases.map((declared) => {
      const { spec, state, enabled } = declared;
      const { name, namespace, kubeContext, needs = [], place } = spec;
      const where = { namespace: namespace || undefined, context: kubeContext || undefined };
      return { declared, name, ...where, needs, enabled, stage: states.indexOf(state), declaredAt: place.location };
    }),
  );
  const shown = new Set(graph.select(({ declared }) => declared.selected, { includeTransitiveNeeds: true }));
  const rows = new Map<DeclaredRelease, { group: number; cells: string[] }>();
  for (const node of graph.order.filter((candidate) => shown.has(candidate))) {
    const needs = graph.needsOf(node).map(({ declared }) => declared);
    const inSameFile = needs.filter(({ state }) => state === node.declared.state);
    const group = 1 + Math.max(0, ...inSameFile.map((need) => rows.get(need)?.group ?? 0));
    rows.set(node.declared, { group, cells: [String(group), idOf(node.declared), needs.map(idOf).join(', ')] });
  }

  const tables = states.map((state) => {
    const own = releases.flatMap((release) => (release.state === state && rows.get(release)) || []);
    const cells = own.sort((a, b) => a.group - b.group).map((row) => row.cells);
    return cells.length > 0 ? formatColumns([['GROUP', 'RELEASE', 'DEPENDENCIES'], ...cells], ' ') : '';
  });
  return tables.join('');
}

function idOf({ spec: { kubeContext, namespace, name } }: DeclaredRelease): string {
  return (kubeContext ? [kubeContext, namespace ?? '', name] : namespace ? [namespace, name] : [name]).join('/');
}
