import { KeelsonError } from '../core/errors.js';
import type { CallSite, SourcePosition } from './position.js';

/** An error that has no position yet. The engine adds the position and makes it a `TemplateError`. */
export class CallError extends KeelsonError {
  constructor(message: string, hint?: string) {
    super('template-failed', message, { hint });
  }
}

const SHOWN_CALLS = 8;
const SHOWN_COLUMNS = 160;

/** A failure at a place in a template. The message shows the cause, the source line and the chain of includes. */
export class TemplateError extends KeelsonError {
  /** The cause alone. */
  readonly reason: string;
  readonly sourceLine: string;
  readonly chain: SourcePosition[];
  private readonly failure: KeelsonError;
  private readonly site: CallSite;

  constructor(failure: KeelsonError, site: CallSite, sourceLine: string) {
    const { file, line, column, chain } = site;
    const lines = [failure.message, ...showSource(site, sourceLine), ...showChain(chain)];
    const hint = failure.hint ?? 'check the values that this line uses, or correct the template';
    super(failure.code, lines.join('\n'), { file, line, column, hint, problems: failure.problems, cause: failure });
    this.reason = failure.message;
    this.sourceLine = sourceLine;
    this.chain = chain;
    this.failure = failure;
    this.site = site;
  }

  /** The same error, as reached through further calls. */
  calledFrom(callers: SourcePosition[]): TemplateError {
    return new TemplateError(this.failure, { ...this.site, chain: [...this.chain, ...callers] }, this.sourceLine);
  }
}

function showSource({ line, column }: SourcePosition, sourceLine: string): string[] {
  const start = column > SHOWN_COLUMNS ? column - SHOWN_COLUMNS / 2 : 0;
  const shown = sourceLine.slice(start, start + SHOWN_COLUMNS).replace(/\p{Cc}/gu, ' ');
  const gutter = ' '.repeat(String(line).length);
  return [`  ${line} | ${shown.trimEnd()}`, `  ${gutter} | ${' '.repeat(column - 1 - start)}^`];
}

function showChain(chain: SourcePosition[]): string[] {
  const lines = chain.map(({ file, line, column, template }) => {
    return `  included from ${file}:${line}:${column}${template === file ? '' : ` (in "${template}")`}`;
  });
  if (lines.length > SHOWN_CALLS) {
    const hidden = lines.length - SHOWN_CALLS + 1;
    lines.splice(SHOWN_CALLS - 2, hidden, `  … ${hidden} more`);
  }
  return lines;
}
