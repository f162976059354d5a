// A template is synchronous, but its `exec` may take minutes. Meanwhile timers must still fire, above all those that
// renew Leases. So the template is stopped at that call, the program is awaited, and the template starts again.

/** The results of each kind of call, in the order of the calls. */
type Results = Map<string, unknown[]>;

interface Attempt {
  results: Results;
  /** How many results of each kind this attempt has used. */
  used: Map<string, number>;
  undoers: (() => void)[];
}

/** Set only while the synchronous work of `withoutBlocking` runs. */
let attempt: Attempt | undefined;

class MustWait extends Error {
  constructor(
    readonly key: string,
    readonly wait: () => Promise<unknown>,
  ) {
    super('the work must wait for a result');
  }
}

/**
 * Runs synchronous `work` that may call `waitFor`. It starts again after each wait, so it must pass every call whose
 * result can vary through `repeatably`, and announce every change to shared data with `undoOnRestart`.
 */
export async function withoutBlocking<T>(work: () => T): Promise<T> {
  const results: Results = new Map();
  for (;;) {
    const outcome = tryOnce(work, results);
    if (!(outcome instanceof MustWait)) return outcome.value;
    const waited = await outcome.wait().then(
      (value) => () => value,
      // The error is thrown where the call was made, so that a template adds its line.
      (error) => () => {
        throw error;
      },
    );
    results.set(outcome.key, [...(results.get(outcome.key) ?? []), waited]);
  }
}

function tryOnce<T>(work: () => T, results: Results): { value: T } | MustWait {
  const outer = attempt;
  const own: Attempt = { results, used: new Map(), undoers: [] };
  attempt = own;
  try {
    return { value: work() };
  } catch (error) {
    if (!(error instanceof MustWait)) throw error;
    for (const undo of own.undoers.reverse()) undo();
    return error;
  } finally {
    attempt = outer;
  }
}

/** What `wait` gives. Outside of `withoutBlocking` nothing can be awaited, so `block` is called in its place. */
export function waitFor<T>(key: string, { wait, block }: { wait(): Promise<T>; block(): T }): T {
  if (!attempt) return block();
  return repeatably<() => T>(key, () => {
    throw new MustWait(key, wait);
  })();
}

/** Calls `get`, or gives what the same call gave before the work started again. `key` must hold all its arguments. */
export function repeatably<T>(key: string, get: () => T): T {
  if (!attempt) return get();
  const { results, used } = attempt;
  const known = results.get(key) ?? [];
  results.set(key, known);
  const index = used.get(key) ?? 0;
  if (index === known.length) known.push(get());
  used.set(key, index + 1);
  return known[index] as T;
}

/** Call it before changing data that outlives the work. `save` gives a function that restores the data. */
export function undoOnRestart(save: () => () => void): void {
  attempt?.undoers.push(save());
}
