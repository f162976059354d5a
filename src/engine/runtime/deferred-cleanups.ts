import type { Release } from '../../stack/model.js';

type Cleanup = () => Promise<unknown>;

/** The `cleanup` hooks that run when a loaded stack is closed. */
export class DeferredCleanups {
  /** Why the last call of the library failed, with secrets masked. The stack's own hooks are told. */
  failure?: string;
  /** How many calls of the library are under way. */
  calls = 0;
  /** By `keyOf`, so that a hook runs once, however often the stack was read. */
  readonly #ofReleases = new Map<string, Cleanup>();
  #ofStack?: Cleanup;

  deferForStack(cleanup: Cleanup): void {
    this.#ofStack = cleanup;
  }

  defer(release: Release, cleanup: Cleanup): void {
    this.#ofReleases.set(keyOf(release), cleanup);
  }

  cancel(release: Release): void {
    this.#ofReleases.delete(keyOf(release));
  }

  /** Removes the cleanup of a release, or else the stack's own, and gives it to the caller to run. */
  take(release: Release | undefined): Cleanup | undefined {
    const cleanup = release ? this.#ofReleases.get(keyOf(release)) : this.#ofStack;
    if (release) this.cancel(release);
    else this.#ofStack = undefined;
    return cleanup;
  }

  /** Runs those of the releases and then the stack's own. One that fails does not stop the others. Gives the errors. */
  async runAll(): Promise<unknown[]> {
    const cleanups = [...this.#ofReleases.values(), ...(this.#ofStack ? [this.#ofStack] : [])];
    this.#ofReleases.clear();
    this.#ofStack = undefined;
    const errors: unknown[] = [];
    for (const cleanup of cleanups) await cleanup().catch((error) => errors.push(error));
    return errors;
  }
}

function keyOf({ context, namespace, name }: Release): string {
  return JSON.stringify([context, namespace, name]);
}
