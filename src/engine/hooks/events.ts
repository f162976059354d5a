import type { ReleaseAction } from '../../core/model/plan.js';
import type { EventsAround, Verb } from '../runtime/verbs.js';

/** The events around the writes of one release. */
export function commandEventsAround(action: ReleaseAction, { hooks }: Verb): EventsAround {
  if (action === 'none') return { before: [], after: [] };
  return action === 'uninstall' ? hooks.uninstall : hooks.deploy;
}
