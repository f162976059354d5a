import { existsSync } from 'node:fs';
import path from 'node:path';
import { objectsAt, parseJson } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { Memo } from '../core/memo.js';
import { sha256 } from '../core/sha256.js';
import { displayUrl, reportCredentials } from './address.js';
import { parseGitAddress } from './git-address.js';
import { GitCheckout } from './git-checkout.js';
import { COMMIT } from './lock-file.js';
import type { Origin, Resolver } from './resolver.js';
import type { Services } from './services.js';

/** The part of a repository that a checkout must have whole. */
interface Wanted {
  url: string;
  scope: string;
}

/** Finds git addresses in the cache, and brings their commits there. */
export class GitSources {
  private readonly services: Services;
  private readonly resolver: Resolver;
  private readonly trees = new Memo<Promise<string>>();

  constructor(services: Services, resolver: Resolver) {
    this.services = services;
    this.resolver = resolver;
  }

  /** The file or folder that an address names. */
  async pathOf(address: string): Promise<string> {
    const { cache, secrets } = this.services;
    reportCredentials(address, secrets);
    const { url, ref, path: inside } = parseGitAddress(address);
    // go-getter fetches every submodule. helm-git fetches none, so one elsewhere in the repository must not stop it.
    const wanted = { url, scope: address.startsWith('git+') ? inside.join('/') : '' };
    const origin: Origin = {
      isExact: COMMIT.test(ref ?? ''),
      isCached: ({ digest }) => cache.hasTree(this.treeName(digest, wanted)),
      download: async (pin) => ({ digest: await this.download(pin?.digest ?? ref ?? 'HEAD', wanted) }),
    };
    const pin = await this.resolver.resolve({ kind: 'git', source: displayUrl(url), requested: ref }, origin);
    const tree = await this.trees.get(`${pin.digest} ${wanted.scope}`, async () => {
      // The ref may have been resolved for an address that needs other submodules.
      await this.resolver.fetchPinned(pin, origin);
      const name = this.treeName(pin.digest, wanted);
      await this.reportLeftOut(name, url);
      return cache.treePath(name);
    });

    const found = path.join(tree, ...inside);
    if (existsSync(found)) return found;
    const message = `${displayUrl(url)} has no ${inside.join('/')} at ${ref ?? 'HEAD'} (${pin.digest.slice(0, 12)})`;
    throw new KeelsonError('file-not-found', message, { hint: 'check the path and the ref' });
  }

  /** A commit without submodules has one checkout. Another has one for each scope. */
  private treeName(commit: string, { scope }: Wanted, tree = this.services.cache.treePath(commit)): string {
    const isWhole = existsSync(tree) && !existsSync(path.join(tree, '.gitmodules'));
    return isWhole ? commit : `${commit}-${sha256(scope).slice(0, 16)}`;
  }

  /** Brings the files at a branch, tag or commit into the cache, and gives the commit. */
  private download(ref: string, wanted: Wanted): Promise<string> {
    const { cache, secrets, signal } = this.services;
    return cache.withScratch(async ({ tree, scratch }) => {
      const checkout = new GitCheckout({ tree, scratch, scope: wanted.scope, secrets, signal });
      const remote = checkout.remote(wanted.url, { mayBeLocal: true });
      const named = await remote.lookUp(ref);
      if (cache.hasTree(this.treeName(named, wanted))) return named;
      const commit = await remote.fetch(named);
      const leftOut = await checkout.fill(remote, commit);
      const name = this.treeName(commit, wanted, tree);
      if (leftOut.length > 0) await cache.writeNote(`checkout ${name}`, JSON.stringify({ leftOut }));
      await cache.keepTree(tree, name);
      return commit;
    });
  }

  /** Warns in every run, not only in the one that made the checkout. */
  private async reportLeftOut(treeName: string, url: string): Promise<void> {
    const { cache, warn } = this.services;
    const note = await cache.readNote(`checkout ${treeName}`);
    for (const { kind, name } of objectsAt(note && parseJson(note), 'leftOut')) {
      const subject = `${name} in ${displayUrl(url)} is left out`;
      warn(
        kind === 'link'
          ? {
              code: 'link-left-out',
              message: `${subject}: its target is missing or lies outside the repository`,
              hint: 'if it is needed, commit the file itself',
            }
          : {
              code: 'submodule-left-out',
              message: `${subject}: .gitmodules says \`update = none\``,
              hint: 'if it is needed, remove that line',
            },
      );
    }
  }
}
