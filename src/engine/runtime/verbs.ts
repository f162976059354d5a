// All that differs between the commands that make a plan.
import type { CommandEvent } from '../../stack/model.js';

/** The events that fire before and after the writes of one release. */
export interface EventsAround {
  before: CommandEvent[];
  after: CommandEvent[];
}

/** Which hook commands run. For helmfile's events, the order and the names of the commands are helmfile's. */
export interface HookRules {
  /** Whether every selected release gets its `preapply` first. If so, no hook runs unless some release changes. */
  preapply: boolean;
  deploy: EventsAround;
  uninstall: EventsAround;
  /** The command that the hooks of `deploy` and `uninstall` are told is running. It is not always the one typed. */
  command: string;
  /** When the releases that have nothing to do get their `cleanup`, and the command that it is told. */
  unchanged?: { when: 'first' | 'on-close'; command: string };
}

export interface Verb {
  /** Whether releases are rendered from the stack, and not taken from their records. */
  renders: boolean;
  /** Whether every release gets a new revision, changed or not. */
  forcesRevision: boolean;
  /** Whether the stack is taken down: clusters go in reverse order, and even an empty stack may prune. */
  removesAll: boolean;
  hooks: HookRules;
}

const NO_EVENTS: EventsAround = { before: [], after: [] };
const NO_HOOKS: HookRules = { preapply: false, deploy: NO_EVENTS, uninstall: NO_EVENTS, command: '' };

const SYNC_HOOKS: HookRules = {
  preapply: false,
  deploy: { before: ['presync', 'predeploy'], after: ['postdeploy', 'postsync', 'cleanup'] },
  uninstall: { before: ['presync', 'preuninstall'], after: ['postuninstall', 'postsync', 'cleanup'] },
  command: 'sync',
  unchanged: { when: 'on-close', command: 'sync' },
};
const APPLY_HOOKS: HookRules = { ...SYNC_HOOKS, preapply: true, unchanged: { when: 'on-close', command: 'apply' } };
const DESTROY_HOOKS: HookRules = {
  ...NO_HOOKS,
  uninstall: { before: ['preuninstall'], after: ['postuninstall'] },
  command: 'delete',
  unchanged: { when: 'first', command: 'delete' },
};

export const VERBS = {
  // A diff shows what an apply would do.
  diff: { renders: true, forcesRevision: false, removesAll: false, hooks: APPLY_HOOKS },
  apply: { renders: true, forcesRevision: false, removesAll: false, hooks: APPLY_HOOKS },
  sync: { renders: true, forcesRevision: true, removesAll: false, hooks: SYNC_HOOKS },
  destroy: { renders: false, forcesRevision: false, removesAll: true, hooks: DESTROY_HOOKS },
  rollback: { renders: false, forcesRevision: false, removesAll: false, hooks: NO_HOOKS },
  drift: { renders: false, forcesRevision: false, removesAll: false, hooks: NO_HOOKS },
} satisfies Record<string, Verb>;
