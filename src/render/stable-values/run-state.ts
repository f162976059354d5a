import type { Json } from '../../core/data/json.js';
import type { Answer } from '../builtin/execute.js';
import type { Memory } from './memory.js';

/** What all renders of one release in one run have in common, so that they generate the same. */
export class RunState {
  private readonly values = new Map<string, Json>();
  /** What was recovered from the revision with this manifest. */
  takenOver?: { manifest: string; memory: Memory };

  readonly fresh: Answer = (call, generate) => {
    const id = JSON.stringify([call.key, call.args]);
    const value = this.values.get(id) ?? generate();
    this.values.set(id, value);
    return value;
  };
}
