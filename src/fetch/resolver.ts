import { parseJson } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { Memo } from '../core/memo.js';
import type { Cache } from './cache.js';
import {
  type Pin,
  type Request,
  type Resolution,
  readLockFile,
  requestKey,
  toPin,
  writeLockFile,
} from './lock-file.js';
import type { FetcherOptions } from './types.js';

/** How to get one request from where it is published. */
interface Origin {
  /** The request can only ever mean one thing, so the cache may answer it. */
  isExact: boolean;
  /** Brings the content into the cache: that of `pin` if there is one, else what the request means now. */
  download(pin: Resolution | undefined): Promise<Resolution>;
}

/** Decides, alike for charts, files and git, whether the lock file, the cache or the network answers a request. */
export class Resolver {
  private readonly options: FetcherOptions;
  private readonly cache: Cache;
  private readonly locked: Pin[] | undefined;
  private readonly resolved = new Memo<Promise<Pin>>();

  constructor(options: FetcherOptions, cache: Cache) {
    this.options = options;
    this.cache = cache;
    this.locked = options.lockFile === undefined || options.relock ? undefined : readLockFile(options.lockFile);
  }

  /** What a request stands for in this run. Its content is in the cache afterwards. */
  resolve(request: Request, origin: Origin): Promise<Pin> {
    return this.resolved.get(requestKey(request), async () => {
      const pin = this.pinFor(request);
      const { version, digest } = await (pin ? this.obey(pin, origin) : this.pick(request, origin));
      return { ...request, version, digest };
    });
  }

  async writeLock(file: string, keepOthers: boolean): Promise<Pin[]> {
    const others = keepOthers ? (readLockFile(file) ?? []) : [];
    const pins = new Map(
      [...others, ...(await Promise.all(this.resolved.values()))].map((pin) => [requestKey(pin), pin]),
    );
    return writeLockFile(file, [...pins.values()]);
  }

  private pinFor(request: Request): Pin | undefined {
    if (!this.locked) return undefined;
    const sameSource = this.locked.filter(({ kind, source }) => kind === request.kind && source === request.source);
    const pin =
      sameSource.find(({ requested }) => requested === request.requested) ??
      // As when helmfile's lock file has narrowed a range to the very version that it was pinned at.
      sameSource.find(({ version }) => version !== undefined && version === request.requested);
    if (pin) return pin;
    const stale = sameSource.map(({ requested }) => requested ?? 'the newest').join(' and ');
    const problem = {
      code: stale ? 'stale-pin' : 'not-locked',
      message: `${describe(request)} is not pinned${stale && `: the lock file's pin is for ${stale}`}`,
      hint: 'run `keelson lock`',
      file: this.options.lockFile,
    } as const;
    this.options.onEvent?.({ type: 'problem', problem: { severity: 'warning', ...problem } });
    return undefined;
  }

  private async obey(pin: Pin, origin: Origin): Promise<Resolution> {
    if (await this.isCached(pin)) return pin;
    const broken = (fault: string, cause?: unknown) =>
      new KeelsonError('pin-broken', `the pin of ${describe(pin)} no longer holds: ${fault}`, {
        file: this.options.lockFile,
        hint: 'find out why it changed, and run `keelson lock` to accept what is published now',
        cause,
      });
    const { digest } = await this.download(pin, origin, pin).catch((error) => {
      const isGone = error instanceof KeelsonError && ['version-not-found', 'git-ref-not-found'].includes(error.code);
      throw isGone ? broken(error.message, error) : error;
    });
    if (digest !== pin.digest) throw broken(`its content has the digest ${digest}, not ${pin.digest}`);
    return pin;
  }

  private async pick(request: Request, origin: Origin): Promise<Resolution> {
    const { offline, relock } = this.options;
    if (offline || (origin.isExact && !relock)) {
      const last = await this.recall(request);
      if (last && (await this.isCached(last))) return last;
    }
    const resolution = await this.download(request, origin, undefined);
    // What a range brought also answers a later request for that very version.
    for (const requested of new Set([request.requested, resolution.version ?? request.requested])) {
      const pin = { ...request, ...resolution, requested };
      await this.cache.writeNote(requestKey(pin), JSON.stringify(pin));
    }
    return resolution;
  }

  private async download(request: Request, origin: Origin, pin: Pin | undefined): Promise<Resolution> {
    this.options.signal?.throwIfAborted();
    if (!this.options.offline) return origin.download(pin);
    throw new KeelsonError('not-cached', `${describe(request)} is not in the cache, and this run is offline`, {
      hint: 'run once with the network, or copy the cache from a machine that did',
    });
  }

  private async recall(request: Request): Promise<Pin | undefined> {
    const note = await this.cache.readNote(requestKey(request));
    return note && toPin(parseJson(note) ?? null);
  }

  private async isCached({ kind, digest }: Pin): Promise<boolean> {
    return kind === 'git' ? this.cache.hasTree(digest) : (await this.cache.readBlob(digest)) !== undefined;
  }
}

function describe({ source, requested }: Request): string {
  return requested === undefined ? source : `${source} (${requested})`;
}
