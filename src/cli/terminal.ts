import { createInterface } from 'node:readline/promises';
import type { Problem } from '../core/problem.js';
import { formatColumns } from '../core/text/columns.js';
import { createPalette, type Palette } from '../report/palette.js';
import { printableLine } from '../report/printable.js';
import { formatProblem } from '../report/problem.js';
import type { Flags } from './flags.js';
import { writeOutput } from './output.js';

/** helmfile's log levels. `warn` and the levels after it mean `--quiet`. */
const QUIET_LEVELS = ['warn', 'warning', 'error', 'dpanic', 'panic', 'fatal'];
export const LOG_LEVELS = ['debug', 'info', ...QUIET_LEVELS];

/** Something that keeps lines at the bottom of the screen, and must make way for other output. */
interface Overlay {
  clear(): void;
}

/** Results go to standard output, and all else to standard error. */
export class Terminal {
  readonly quiet: boolean;
  readonly colorResults: boolean;
  readonly colorMessages: boolean;
  readonly paint: Palette;
  overlay?: Overlay;
  /** How many warnings have been printed. */
  warnings = 0;
  /** The lines that are held back while a question waits for its answer. */
  #held?: string[];

  constructor(flags: Flags) {
    const { HELMFILE_QUIET, HELMFILE_LOG_LEVEL } = process.env;
    const level = flags['log-level'] ?? HELMFILE_LOG_LEVEL ?? '';
    this.quiet = flags.quiet ?? (HELMFILE_QUIET === 'true' || QUIET_LEVELS.includes(level.toLowerCase()));
    this.colorResults = wantsColor(process.stdout, flags);
    this.colorMessages = wantsColor(process.stderr, flags);
    this.paint = createPalette(this.colorMessages);
  }

  get isAsking(): boolean {
    return this.#held !== undefined;
  }

  result(text: string): void {
    this.overlay?.clear();
    writeOutput(text);
  }

  /** Prints a table as a result. Control characters are escaped, since its cells may come from the cluster. */
  table(rows: string[][]): void {
    const cells = rows.map((row) => row.map(printableLine));
    this.result(formatColumns(cells, '  '));
  }

  /** A line that `--quiet` does not hide. */
  alert(line: string): void {
    this.overlay?.clear();
    if (this.#held) this.#held.push(line);
    else process.stderr.write(`${line}\n`);
  }

  say(line: string): void {
    if (!this.quiet) this.alert(line);
  }

  problems(problems: readonly Problem[]): void {
    for (const problem of problems) {
      if (problem.severity === 'warning') this.warnings++;
      if (problem.severity !== 'notice' || !this.quiet)
        this.alert(formatProblem(problem, { color: this.colorMessages }));
    }
  }

  /** Only a yes counts as consent. The end of input and an interrupt count as no. */
  async confirm(question: string, signal: AbortSignal): Promise<boolean> {
    if (process.stdin.readableEnded) return false;
    this.overlay?.clear();
    const held: string[] = [];
    this.#held = held;
    const prompt = createInterface({ input: process.stdin, output: process.stderr });
    // The prompt swallows Ctrl-C, which must also stop the releases that are under way.
    prompt.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
    try {
      const answer = await Promise.race([prompt.question(`${question} [y/N] `, { signal }).catch(() => ''), closed]);
      return /^y(es)?$/i.test(answer.trim());
    } finally {
      prompt.close();
      this.#held = undefined;
      for (const line of held) this.alert(line);
    }
  }
}

function wantsColor(stream: NodeJS.WriteStream, flags: Flags): boolean {
  const { NO_COLOR, FORCE_COLOR, HELMFILE_NO_COLOR, TERM } = process.env;
  if (flags['no-color']) return false;
  if (flags.color !== undefined) return flags.color;
  if (NO_COLOR || HELMFILE_NO_COLOR === 'true') return false;
  const helmColor = process.env.HELM_COLOR;
  if (helmColor === 'never' || helmColor === 'always') return helmColor === 'always';
  if (FORCE_COLOR !== undefined) return FORCE_COLOR !== '0';
  return stream.isTTY === true && TERM !== 'dumb';
}
