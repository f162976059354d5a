import type { ReleaseAction } from '../../core/model/plan.js';
import type { CommandEvent } from '../../stack/model.js';
import type { Verb } from '../runtime/verbs.js';

interface CommandEvents {
  before: CommandEvent[];
  after: CommandEvent[];
  /** The command that the hooks are told is running, which in helmfile is not always the one that was typed. */
  command: string;
}

/** The helmfile events around the writes of one release, in helmfile's order. */
export function commandEventsAround(action: ReleaseAction, verb: Verb): CommandEvents {
  if (action === 'none' || verb === 'rollback') return { before: [], after: [], command: verb };
  if (verb === 'destroy') return { before: ['preuninstall'], after: ['postuninstall'], command: 'delete' };
  return action === 'uninstall'
    ? { before: ['presync', 'preuninstall'], after: ['postuninstall', 'postsync', 'cleanup'], command: 'sync' }
    : { before: ['presync'], after: ['postsync', 'cleanup'], command: 'sync' };
}
