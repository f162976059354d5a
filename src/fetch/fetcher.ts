import { existsSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError } from '../core/errors.js';
import type { FetchedChart, Fetcher, FetcherOptions } from './types.js';

/** A fetcher for one run. A stack with only local charts loads none of the code for remote ones. */
export function createFetcher(options: FetcherOptions): Fetcher {
  let loading: Promise<Fetcher> | undefined;
  const remote = () => {
    loading ??= import('./remote-fetcher.js').then(({ RemoteFetcher }) => new RemoteFetcher(options));
    return loading;
  };
  return {
    chart: async (ref) => (path.isAbsolute(ref.chart) ? localChart(ref.chart) : (await remote()).chart(ref)),
    file: async (url) => (await remote()).file(url),
    gitPath: async (address) => (await remote()).gitPath(address),
    writeLock: async (lockOptions) => (await remote()).writeLock(lockOptions),
  };
}

function localChart(location: string): FetchedChart {
  if (existsSync(location)) return { path: location };
  throw new KeelsonError('chart-not-found', `the chart ${location} does not exist`, {
    hint: "check the path: it is the chart's folder or its .tgz archive",
  });
}
