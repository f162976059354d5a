import type { GraphNode } from '../../stack/needs.js';
import type { HelmfileDeclaration, HelmfileProject } from '../read/project.js';

type ReleaseNode = GraphNode & { declared: HelmfileDeclaration };

/** The releases as `build` and `show-dag` name them, which is without the environment's `kubeContext`. */
export function graphNodesOf({ states, releases }: HelmfileProject): ReleaseNode[] {
  const stages = new Map(states.map((state, stage) => [state, stage]));
  return releases.map((declared) => {
    const { spec, state, enabled } = declared;
    const { name, namespace, kubeContext, needs = [], place } = spec;
    const where = { namespace: namespace || undefined, context: kubeContext || undefined };
    return { declared, name, ...where, needs, enabled, stage: stages.get(state) ?? 0, declaredAt: place.location };
  });
}

/** `context/namespace/name`, without the leading parts that are empty. */
export function helmfileId({ context, namespace, name }: GraphNode): string {
  return (context ? [context, namespace ?? '', name] : namespace ? [namespace, name] : [name]).join('/');
}
