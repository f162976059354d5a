import { once } from '../../core/memo.js';
import type { HelmfileProject } from './project.js';

const COMMENT_LINE = /^[ \t]*#.*$/gm;
const OUTSIDE_INPUT = /\{\{[^{}]*\b(?:env|requiredEnv|expandenv|exec|envExec)\b/;

const wordsOf = (text: string) => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
const namesIn = (text: string) => [...text.matchAll(/\bname"?:[ \t]*["']?([\w.-]+)/g)].map(([, name]) => name);

/**
 * What a helmfile's text says about the names of releases. It tells a release that was removed from one that comes and
 * goes with a variable, as a preview does.
 */
export class WrittenNames {
  readonly #project: HelmfileProject;
  readonly #source = once(() => this.#joined('source'));
  readonly #words = once(() => {
    const { environment, namespace } = this.#project.context;
    return new Set(wordsOf(`${this.#source()} ${environment} ${namespace ?? ''}`));
  });

  constructor(project: HelmfileProject) {
    this.#project = project;
  }

  /** Whether the files read variables or run programs, so that two runs may differ in their releases. */
  get varies(): boolean {
    return OUTSIDE_INPUT.test(this.#source());
  }

  /** Whether each word of a name is in the files, the environment's name or `-n`. */
  spells(name: string): boolean {
    return wordsOf(name).every((word) => this.#words().has(word));
  }

  /** Whether a file still has this name in a part that its template left out. */
  leavesOut(name: string): boolean {
    const countIn = (text: string) => namesIn(text).filter((found) => found === name).length;
    return countIn(this.#source()) > countIn(this.#joined('text'));
  }

  #joined(form: 'source' | 'text'): string {
    return this.#project.texts.map((one) => one[form].replace(COMMENT_LINE, '')).join('\n');
  }
}
