const CAPACITY = 1000;

/** Remembers results by their argument, and starts afresh when it holds too many. */
export function memoize<T>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) {
      result = compute(key);
      if (results.size >= CAPACITY) results.clear();
      results.set(key, result);
    }
    return result;
  };
}
