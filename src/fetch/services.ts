import type { ProblemCode } from '../core/problem-codes.js';
import type { Cache } from './cache.js';
import type { Http } from './http.js';
import type { FetcherOptions } from './types.js';

/** What every kind of source works with. */
export interface Services extends Pick<FetcherOptions, 'secrets' | 'signal' | 'onEvent'> {
  cache: Cache;
  http: Http;
  warn(problem: { code: ProblemCode; message: string; hint: string }): void;
}
