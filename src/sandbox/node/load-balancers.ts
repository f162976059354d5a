import { objectsAt, stringAt } from '../../core/data/json.js';
import { type Agent, type Reconciler, writeStatus } from './agent.js';
import { simulationOf } from './behaviour.js';

/** Gives each LoadBalancer Service an address from the range set aside for documentation. */
export function loadBalancerReconciler(agent: Agent): Reconciler {
  let assigned = 0;
  return {
    async reconcile(service) {
      const needsAddress =
        stringAt(service, 'spec', 'type') === 'LoadBalancer' &&
        objectsAt(service, 'status', 'loadBalancer', 'ingress').length === 0 &&
        simulationOf(service).behaviour !== 'never-ready';
      if (needsAddress) {
        await writeStatus(agent, service, {
          loadBalancer: { ingress: [{ ip: `203.0.113.${(assigned++ % 254) + 1}` }] },
        });
      }
      return undefined;
    },
  };
}
