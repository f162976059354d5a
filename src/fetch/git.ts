import { existsSync, realpathSync, rmSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError } from '../core/errors.js';
import { type ProgramResult, tryProgram } from '../core/system/program.js';
import { credentialsIn, displayUrl } from './address.js';
import type { GitAddress } from './git-address.js';
import { type GitLogin, gitLogin } from './git-login.js';
import { COMMIT } from './lock-file.js';
import type { Services } from './services.js';

const ENVIRONMENT = {
  GIT_TERMINAL_PROMPT: '0',
  // Leaves out transports that run a command, such as `ext::`.
  GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file',
  // These are set when keelson runs in a git hook, and would point git at the user's own repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
};
const SHORT_COMMIT = /^[\da-f]{4,}$/;
const REFS_SHOWN = 10;

/** One remote repository, reached through the user's git and so with the user's credentials. */
export class GitRemote {
  private readonly url: string;
  private readonly login: GitLogin;
  private readonly services: Services;

  constructor({ url }: GitAddress, services: Services) {
    this.url = url;
    this.login = gitLogin(url);
    this.services = services;
  }

  /** Brings the files at a branch, tag or commit into the cache, and gives the commit. */
  async download(ref = 'HEAD'): Promise<string> {
    const wanted = COMMIT.test(ref) ? ref : await this.lookUp(ref);
    const { cache } = this.services;
    if (COMMIT.test(wanted) && cache.hasTree(wanted)) return wanted;
    return cache.writeTree(async ({ tree, scratch }) => {
      const store = path.join(scratch, 'store');
      const format = wanted.length === 64 ? ['--object-format=sha256'] : [];
      await this.run(['init', '--quiet', '--bare', '--template=', ...format, '--', store]);
      const commit = await this.fetch(wanted, store);
      // The same commit must give the same bytes on every machine, and run none of the user's hooks.
      const settings = ['core.autocrlf=false', 'core.eol=lf', `core.hooksPath=${path.join(scratch, 'none')}`];
      const inTree = [`--git-dir=${store}`, `--work-tree=${tree}`, ...settings.flatMap((setting) => ['-c', setting])];
      await this.run([...inTree, 'checkout', '--quiet', '--force', '--detach', commit, '--'], tree);
      this.removeEscapingLinks(tree, await this.run([...inTree, 'ls-files', '--stage', '-z'], tree));
      return commit;
    });
  }

  /** The commit of a tag or branch. If there is none and `ref` looks like a shortened commit, `ref` itself. */
  private async lookUp(ref: string): Promise<string> {
    const listed = await this.listRefs([ref, `${ref}^{}`]);
    const names = [ref, `refs/tags/${ref}`, `refs/heads/${ref}`].flatMap((name) => [`${name}^{}`, name]);
    const commit = names.map((name) => listed.get(name)).find(Boolean);
    if (commit) return commit;
    if (SHORT_COMMIT.test(ref)) return ref;
    const known = [...(await this.listRefs([])).keys()].flatMap(
      (name) => /^refs\/(?:heads|tags)\/([^^]+)$/.exec(name)?.[1] ?? [],
    );
    const shown = `${known.length > REFS_SHOWN ? '…, ' : ''}${known.slice(-REFS_SHOWN).join(', ')}`;
    throw this.refNotFound(`no branch or tag ${ref}; it has ${shown || 'none'}`);
  }

  private async listRefs(patterns: string[]): Promise<Map<string, string>> {
    const output = await this.run(['ls-remote', '--', this.login.url, ...patterns]);
    return new Map([...output.matchAll(/^([\da-f]+)\t(.+)$/gm)].map(([, commit = '', name = '']) => [name, commit]));
  }

  private async fetch(wanted: string, store: string): Promise<string> {
    const fetch = [`--git-dir=${store}`, '-c', 'gc.auto=0', '-c', 'maintenance.auto=false', 'fetch', '--quiet'];
    const shallow = COMMIT.test(wanted)
      ? await this.attempt([...fetch, '--depth=1', '--', this.login.url, wanted])
      : undefined;
    // Not every server lets a client fetch a single commit, and none accepts a shortened one.
    if (shallow?.exitCode !== 0) {
      await this.run([
        ...fetch,
        '--',
        this.login.url,
        '+refs/heads/*:refs/remotes/origin/*',
        '+refs/tags/*:refs/tags/*',
      ]);
    }
    const found = await this.attempt([`--git-dir=${store}`, 'rev-parse', '--verify', '--quiet', `${wanted}^{commit}`]);
    if (found.exitCode !== 0) throw this.refNotFound(`no commit ${wanted}`);
    return found.stdout.trim();
  }

  /** Through a link to a file outside, a chart could read this machine's files. */
  private removeEscapingLinks(tree: string, listing: string): void {
    const root = realpathSync(tree) + path.sep;
    for (const entry of listing.split('\0').filter((line) => line.startsWith('120000 '))) {
      const name = entry.slice(entry.indexOf('\t') + 1);
      const link = path.join(tree, name);
      if (existsSync(link) && (realpathSync(link) + path.sep).startsWith(root)) continue;
      rmSync(link, { force: true });
      this.services.warn({
        code: 'link-left-out',
        message: `${name} in ${displayUrl(this.url)} is left out: its target is missing or lies outside the repository`,
        hint: 'if it is needed, commit the file itself',
      });
    }
  }

  private attempt(args: string[], cwd?: string): Promise<ProgramResult> {
    const installHint = 'install git; keelson needs it for git sources';
    const env = { ...ENVIRONMENT, ...this.login.env };
    return tryProgram('git', [...this.login.options, ...args], { cwd, env, signal: this.services.signal, installHint });
  }

  private async run(args: string[], cwd?: string): Promise<string> {
    const { exitCode, stdout, stderr } = await this.attempt(args, cwd);
    if (exitCode === 0) return stdout;
    const complaint = credentialsIn(this.url).reduce((text, secret) => text.replaceAll(secret, '***'), stderr.trim());
    throw new KeelsonError('git-failed', `cannot fetch ${displayUrl(this.url)}: ${complaint}`, {
      hint: 'check that `git clone` of it works without asking for a password',
    });
  }

  private refNotFound(fault: string): KeelsonError {
    return new KeelsonError('git-ref-not-found', `${displayUrl(this.url)} has ${fault}`, { hint: 'correct the ref' });
  }
}
