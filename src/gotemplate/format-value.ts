import { type ByteString, toBuffer } from './bytes.js';
import { CallError } from './errors.js';
import { type Directive, formatInteger, formatReal, formatString, pad } from './format-scalar.js';
import { WalkBudget } from './limits.js';
import {
  Bytes,
  Complex,
  Float,
  type GoList,
  type GoMap,
  goTypeOf,
  Integer,
  isList,
  isMap,
  itemsOf,
  kindOf,
  type Struct,
  sortedKeys,
  typeOf,
  type Value,
} from './values.js';

/** What a value's `String` method returns, if it has one. */
function ownString(value: Value): ByteString | undefined {
  const text = goTypeOf(value)?.methods?.String?.run(value);
  return typeof text === 'string' ? text : undefined;
}

/** One value under one directive. `depth` 1 prints a pointer as what it points to. */
export function formatValue(value: Value, directive: Directive, depth = 0): ByteString {
  const { verb } = directive;
  if (value === null) return verb === 'v' || verb === 'T' ? pad('<nil>', directive) : `%!${verb}(<nil>)`;
  if (verb === 'T') return formatString(typeOf(value), { ...directive, verb: 's' }) ?? '';
  const printer = new Printer(directive);
  if (verb === 'p' && ['map', 'slice', 'ptr'].includes(kindOf(value))) {
    throw new CallError('%p would print a memory address', 'use %v to print the value');
  }
  return verb === 'p' || verb === 'w' ? printer.mismatch(value) : printer.print(value, depth);
}

class Printer {
  private readonly budget = new WalkBudget();

  constructor(
    private readonly directive: Directive,
    private readonly usesMethods = true,
  ) {}

  print(value: Value, depth: number): ByteString {
    this.budget.visit(depth, null);
    const { verb, goSyntax } = this.directive;
    if (value === null) return goSyntax ? 'interface {}(nil)' : '<nil>';
    const shown = (this.usesMethods && !goSyntax && 'vsxXq'.includes(verb) ? ownString(value) : undefined) ?? value;
    if (typeof shown === 'object') {
      if (isMap(shown)) return this.map(shown, depth);
      if (isList(shown)) return this.list(shown, typeOf(shown), depth);
      if (shown instanceof Bytes) return this.bytes(shown, depth);
      if ('fields' in shown) return this.struct(shown, depth);
    }
    const text = this.scalar(shown) ?? this.mismatch(shown);
    this.budget.spend(text.length);
    return text;
  }

  mismatch(value: Value): ByteString {
    const plain = new Printer({ ...this.directive, verb: 'v' }, false).print(value, 0);
    return `%!${this.directive.verb}(${typeOf(value)}=${plain})`;
  }

  private scalar(value: boolean | number | ByteString | Float | Integer | Complex): ByteString | undefined {
    const { directive } = this;
    if (typeof value === 'string') return formatString(value, directive);
    if (typeof value === 'number') return formatInteger(value, directive);
    if (value instanceof Float) return formatReal(value.value, directive);
    if (value instanceof Integer) {
      const asHex = directive.goSyntax && value.kind.startsWith('u');
      return formatInteger(value.value, asHex ? { ...directive, verb: 'x', sharp: true } : directive);
    }
    if (value instanceof Complex) {
      const real = formatReal(value.real, directive);
      return real && `(${real}${formatReal(value.imaginary, { ...directive, plus: true })}i)`;
    }
    return directive.verb === 't' || directive.verb === 'v' ? pad(String(value), directive) : undefined;
  }

  private bytes(value: Bytes, depth: number): ByteString {
    const { verb, goSyntax } = this.directive;
    if (verb === 'v' && !goSyntax) {
      // Printing a chart's whole scope prints all its files, so bytes count by their size and not as items.
      const printed = new Map<number, ByteString>();
      const numbers = Array.from(toBuffer(value.data), (byte) => {
        if (!printed.has(byte)) printed.set(byte, this.scalar(byte) ?? '');
        const number = printed.get(byte) ?? '';
        this.budget.spend(number.length + 1);
        return number;
      });
      return `[${numbers.join(' ')}]`;
    }
    const text = verb === 'v' ? undefined : formatString(value.data, this.directive);
    this.budget.spend(text?.length ?? 0);
    return text ?? this.list(itemsOf(value) ?? [], depth === 0 ? '[]byte' : '[]uint8', depth);
  }

  private list(list: GoList, type: string, depth: number): ByteString {
    const items = list.map((item) => this.print(item, depth + 1));
    if (!this.directive.goSyntax) return `[${items.join(' ')}]`;
    return list.isNil ? `${type}(nil)` : `${type}{${items.join(', ')}}`;
  }

  private map(map: GoMap, depth: number): ByteString {
    const entries = sortedKeys(map).map((key) => {
      return `${this.print(key, depth + 1)}:${this.print(map.get(key) ?? null, depth + 1)}`;
    });
    if (!this.directive.goSyntax) return `map[${entries.join(' ')}]`;
    return map.isNil ? `${typeOf(map)}(nil)` : `${typeOf(map)}{${entries.join(', ')}}`;
  }

  private struct(struct: Struct, depth: number): ByteString {
    const { goSyntax, fieldNames } = this.directive;
    const fields = [...struct.fields].map(([name, field]) => {
      return (goSyntax || fieldNames ? `${name}:` : '') + this.print(field, depth + 1);
    });
    const pointer = depth === 0 && kindOf(struct) === 'ptr' ? '&' : '';
    return pointer + (goSyntax ? `${typeOf(struct).replace('*', '')}{${fields.join(', ')}}` : `{${fields.join(' ')}}`);
  }
}
