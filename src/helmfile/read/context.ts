import { formatPath } from '../../core/data/field-path.js';
import type { JsonObject } from '../../core/data/json.js';
import type { Location, Problem } from '../../core/problem.js';
import type { LoadOptions } from '../../stack/model.js';
import { findRespelled, type Respelled } from '../../yaml/respelled.js';
import { sourceLineFinder } from '../format/source-lines.js';
import { SecretReferences } from '../templates/secret-references.js';
import { Templates } from '../templates/templates.js';

export interface HelmfileLoadOptions extends LoadOptions {
  file: string;
  /** State values. They rank like a last `--state-values-file`. */
  values?: JsonObject;
  /**
   * Templates and hooks see `kubeContext` as usual, but each release keeps the context that the files name.
   * A stack file needs those to decide which releases the run includes.
   */
  keepsContexts?: boolean;
}

/** The state that all files of one project share, both during loading and later when releases read their values. */
export class LoadContext {
  readonly environment: string;
  readonly namespace: string | undefined;
  readonly kubeContext: string | undefined;
  readonly templates: Templates;
  readonly references: SecretReferences;
  problems: Problem[] = [];
  /** Reasons why the loaded releases may lack some that the project declares. */
  readonly incomplete: string[] = [];
  /** The YAML texts that hold values, limited to `keys` if given. If `text` was rendered, `source` is its template. */
  readonly valuesTexts: { text: string; source: string; file: string; keys?: RegExp }[] = [];
  private readonly reported = new Set<string>();

  constructor(readonly options: HelmfileLoadOptions) {
    const { HELMFILE_ENVIRONMENT, HELMFILE_NAMESPACE, HELMFILE_KUBE_CONTEXT } = process.env;
    this.environment = options.environment || HELMFILE_ENVIRONMENT || 'default';
    this.namespace = options.namespace || HELMFILE_NAMESPACE || undefined;
    this.kubeContext = options.kubeContext || HELMFILE_KUBE_CONTEXT || undefined;
    // Like -n, it moves every release, and those in the namespaces that the files name would look undeclared.
    if (!options.namespace && HELMFILE_NAMESPACE) this.incomplete.push('HELMFILE_NAMESPACE is set');
    this.references = new SecretReferences(options);
    this.templates = new Templates({ secrets: options.secrets, references: this.references });
  }

  findRespelled(wanted: (printed: string) => boolean): (Respelled & Location)[] {
    return this.valuesTexts.flatMap(({ text, source, file, keys }) =>
      findRespelled(text, 'helmfile', wanted)
        .filter(({ steps }) => keys?.test(formatPath(steps)) ?? true)
        .map((one) => ({ ...one, file, line: sourceLineFinder(source, text)(one.line) ?? one.line })),
    );
  }

  /** Moves the problems to another list. Later ones go there too: values and charts are read long after loading. */
  reportTo(problems: Problem[]): void {
    problems.push(...this.problems);
    this.problems = problems;
  }

  /** Reports a problem once, even if several releases or files have it. */
  report(problem: Problem): void {
    // A message about a value names only its key. Other files may have the same key, so the file is part of the
    // identity.
    const key = problem.path === undefined ? problem.message : `${problem.file}: ${problem.message}`;
    if (this.reported.has(key)) return;
    this.reported.add(key);
    this.problems.push(problem);
  }
}
