import { nearest } from '../core/text/suggest.js';
import { type ByteString, fromText, toText } from './bytes.js';
import { loadSource, type Source, syntaxError, type Template } from './source.js';
import { SyntaxFault } from './syntax.js';
import type { GoFunction } from './values.js';

/** Templates by name. A name that is not found here is looked up in the parent scope. */
export class Scope {
  private readonly templates = new Map<ByteString, Template>();

  constructor(
    readonly functions: ReadonlyMap<string, GoFunction>,
    private readonly parent?: Scope,
  ) {}

  derive(): Scope {
    return new Scope(this.functions, this);
  }

  find(name: ByteString): Template | undefined {
    return this.templates.get(name) ?? this.parent?.find(name);
  }

  names(): string[] {
    return [...this.templates.keys()].map(toText).concat(this.parent?.names() ?? []);
  }

  /** Parses a text. Like Go, it refuses an unknown function even in a branch that will never run. */
  load(file: string, text: ByteString): Source {
    const source = loadSource(file, text);
    for (const [name, at] of source.functions) {
      if (this.functions.has(name) || name === 'and' || name === 'or') continue;
      const similar = nearest(name, this.functions.keys());
      const fault = new SyntaxFault(`function "${toText(name)}" not defined`, at);
      throw syntaxError(file, text, fault, similar && `did you mean "${similar}"?`);
    }
    return source;
  }

  addDefines(file: string, { text, defines }: Source): void {
    for (const [name, body] of defines) this.put({ name, file, text, body });
  }

  addFile(file: string, source: Source): void {
    const name = fromText(file);
    if (!source.body.isBlank && source.defines.some(([defined, body]) => defined === name && !body.isBlank)) {
      throw syntaxError(file, source.text, new SyntaxFault(`multiple definition of template "${file}"`, 0));
    }
    this.addDefines(file, source);
    this.put({ name, file, text: source.text, body: source.body });
  }

  private put(template: Template): void {
    if (!template.body.isBlank || !this.find(template.name)) this.templates.set(template.name, template);
  }
}
