import pLimit from 'p-limit';
import type { Step } from '../../stack/graph.js';

interface ScheduleHandlers<T> {
  concurrency: number;
  /** Resolves to whether it succeeded. */
  run(release: T): Promise<boolean>;
  /** `cause` is the release whose failure keeps this one from running. */
  skip(release: T, cause: T): void;
}

/** Starts each release as soon as those before it are done. A failure stops only those that need that release. */
export async function runSchedule<T>(steps: Step<T>[], { concurrency, run, skip }: ScheduleHandlers<T>): Promise<void> {
  const limit = pLimit(concurrency);
  const failures = new Map<Step<T>, Promise<T | undefined>>();
  const failuresOf = (some: Step<T>[]) => Promise.all(some.map((step) => failures.get(step)));

  async function runWhenReady({ release, needs, after }: Step<T>): Promise<T | undefined> {
    const [failed] = await Promise.all([failuresOf(needs), failuresOf(after)]);
    const cause = failed.find((one) => one !== undefined);
    if (release === undefined) return cause;
    if (cause === undefined) return (await limit(run, release)) ? undefined : release;
    skip(release, cause);
    return cause;
  }

  for (const step of steps) failures.set(step, runWhenReady(step));
  await allEnded([...failures.values()]);
}

/** As `Promise.all`, but it waits for all promises to end before it throws. */
export async function allEnded<T extends readonly unknown[] | []>(promises: T) {
  for (const result of await Promise.allSettled(promises)) if (result.status === 'rejected') throw result.reason;
  return Promise.all(promises);
}

export function mapLimited<T, R>(items: T[], concurrency: number, map: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(concurrency);
  return allEnded(items.map((item) => limit(map, item)));
}

/** Gives a function that lists all releases that must finish before a given release starts. */
export function predecessorsIn<T>(steps: Step<T>[]): (release: T) => T[] {
  const stepOf = new Map(steps.map((step) => [step.release, step]));
  return (release) => {
    const waitedFor = (step?: Step<T>) => (step ? [...step.needs, ...step.after] : []);
    const reached = new Set(waitedFor(stepOf.get(release)));
    for (const step of reached) for (const earlier of waitedFor(step)) reached.add(earlier);
    return [...reached].flatMap((step) => step.release ?? []);
  };
}
