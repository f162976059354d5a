// A Service may take the node port or the address of one whose release is uninstalled earlier in the same run.
import type { KubeObject } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { isKind } from '../../objects/kinds.js';
import { addressesOf, nodePortsOf, takenPortIn } from '../predict/service-addresses.js';
import type { ReleaseChangeSet } from '../types.js';

interface LeavingService {
  service: KubeObject;
  owner: ReleaseChangeSet;
}

/** The Services that the releases with `installed: false` delete. */
export function servicesOfUninstalls(changeSets: readonly ReleaseChangeSet[]): LeavingService[] {
  return changeSets
    .filter(({ reasons }) => reasons.includes('not-installed'))
    .flatMap((owner) =>
      owner.objectChanges.flatMap(({ action, live }) =>
        action === 'delete' && live && isKind(live, 'Service') ? { service: live, owner } : [],
      ),
    );
}

/** Drops each error about a port or an address that is freed in time. If it is freed too late, the hint says so. */
export function withoutFreedAddresses(problems: Problem[], leaving: LeavingService[]): Problem[] {
  return problems.flatMap((problem) => {
    const holder = leaving.find(({ service }) => isHeldBy(service, problem))?.owner;
    if (!holder) return problem;
    if (!holder.uninstallsLate) return [];
    const why = 'is uninstalled last, since it may have to remove the finalizer of an object that this plan deletes';
    return { ...problem, hint: `${formatRelease(holder.release)} holds it and ${why}; take it in a later apply` };
  });
}

function isHeldBy(service: KubeObject, problem: Problem): boolean {
  return (
    nodePortsOf(service).includes(takenPortIn(problem) ?? 0) ||
    addressesOf(service).some((address) => problem.message.includes(`: ${address} is already allocated`))
  );
}
