import { KeelsonError } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import type { Release } from '../../stack/model.js';
import type { Runtime } from '../runtime/runtime.js';
import type { DeclaredTarget } from '../runtime/targets.js';

/**
 * The round in which each release is applied. Every cluster that the environment lists has a round of its own, in
 * the listed order. A release that goes elsewhere joins the earliest round that its needs allow.
 */
export function assignRounds(targets: DeclaredTarget[], { stack, graph }: Runtime): Map<Release, number> {
  const rounds = new Map<Release, number>();
  for (const target of targets) {
    const listed = stack.contexts.indexOf(target.context);
    const needs = graph.needsOf(target.declared);
    const late = listed < 0 ? undefined : needs.find((needed) => (rounds.get(needed) ?? 0) > listed);
    if (late) throw needsLaterCluster(target, late);
    const earliest = Math.max(0, ...needs.map((needed) => rounds.get(needed) ?? 0));
    rounds.set(target.declared, listed < 0 ? earliest : listed);
  }
  return rounds;
}

function needsLaterCluster(target: DeclaredTarget, needed: Release): KeelsonError {
  const message = `${formatRelease(target)} in "${target.context}" needs ${formatRelease(needed)} in "${needed.context}", a cluster that is applied later`;
  return new KeelsonError('invalid-needs', message, {
    ...target.declared.declaredAt,
    hint: "change the order of the environment's contexts, or drop the need",
  });
}
