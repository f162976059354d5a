import { formatColumns } from '../../core/text/columns.js';
import { buildGraph } from '../../stack/graph.js';
import { resolveNeeds, spellNeed } from '../../stack/needs.js';
import type { HelmfileDeclaration, HelmfileProject } from '../read/project.js';
import { graphNodesOf, helmfileId } from './release-nodes.js';

/**
 * The output of `helmfile show-dag`: a table for each state file, with releases in groups that can be deployed
 * together.
 */
export function formatDag(project: HelmfileProject): string {
  const { states, releases } = project;
  // In a stack file, a release may need one that the helmfile does not declare. The tables leave those needs out.
  const known = [...resolveNeeds(graphNodesOf(project)).needs];
  const graph = buildGraph(
    known.map(([node, needs]) => ({ ...node, needs: needs.map((need) => spellNeed(need, node)) })),
  );
  const shown = new Set(graph.select(({ declared }) => declared.selected, { includeTransitiveNeeds: true }));
  const rows = new Map<HelmfileDeclaration, { group: number; cells: string[] }>();
  for (const node of graph.order.filter((candidate) => shown.has(candidate))) {
    const needs = graph.needsOf(node);
    const inSameFile = needs.filter(({ stage }) => stage === node.stage);
    const group = 1 + Math.max(0, ...inSameFile.map((need) => rows.get(need.declared)?.group ?? 0));
    rows.set(node.declared, { group, cells: [String(group), helmfileId(node), needs.map(helmfileId).join(', ')] });
  }

  const tables = states.map((state) => {
    const own = releases.flatMap((release) => (release.state === state && rows.get(release)) || []);
    const cells = own.sort((a, b) => a.group - b.group).map((row) => row.cells);
    return cells.length > 0 ? formatColumns([['GROUP', 'RELEASE', 'DEPENDENCIES'], ...cells], ' ') : '';
  });
  return tables.join('');
}
