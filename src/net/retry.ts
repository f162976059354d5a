export const MAX_RETRY_AFTER_MS = 60_000;
const MAX_BACKOFF_MS = 5000;

/** How long a response asks the client to wait, in milliseconds. `Retry-After` holds seconds or a date. */
export function retryAfter(header: (name: 'retry-after' | 'date') => string | undefined): number | undefined {
  const value = header('retry-after')?.trim() ?? '';
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  // A date is on the server's clock, which may differ from ours.
  const wait = parseHttpDate(value) - (parseHttpDate(header('date') ?? '') || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** All three forms start with the day's name and are in GMT, although one does not say so. */
function parseHttpDate(text: string): number {
  return /^[a-z]{3}/i.test(text) ? Date.parse(`${text.replace(/ GMT$/, '')} GMT`) : Number.NaN;
}

/** The pause before a retry where the server names none. It is random, so that clients do not return together. */
export function backoff(retried: number): number {
  return Math.min(100 * 3 ** retried, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
}
