import { HclError } from '../errors.js';
import { HclNumber } from '../values/number.js';
import { NULL, type Value } from '../values/value.js';
import { parseLoop } from './loop.js';
import { NAME, type Scanner } from './scanner.js';
import { buildTemplate } from './template.js';
import { readHeredoc, readQuoted } from './template-pieces.js';
import { type Expression, OPERATOR_LEVELS, type Operator, type Step } from './tree.js';

/** It takes all of `1.2.3`, so that a version with no quotes is an error and not a number with an index. */
const NUMBER = /\d+(?:\.\d+)*(?:\.?[eE][-+]?\d+)?/y;
const HEREDOC_OPENING = new RegExp(`<<-?${NAME.source}\\r?\\n`, 'uy');
const DOT = /\.(?!\.\.)/y;
const KEYWORDS = new Map<string, Value>([
  ['true', true],
  ['false', false],
  ['null', NULL],
]);

export function parseExpression(scanner: Scanner): Expression {
  return scanner.nested(() => {
    const condition = parseOperators(scanner, 0);
    if (!scanner.take('?')) return condition;
    const whenTrue = parseExpression(scanner);
    scanner.expect(':', 'write `condition ? a : b`, in parentheses if it takes several lines');
    return { kind: 'conditional', condition, whenTrue, whenFalse: parseExpression(scanner), offset: condition.offset };
  });
}

function parseOperators(scanner: Scanner, level: number): Expression {
  const operators: readonly Operator[] | undefined = OPERATOR_LEVELS[level];
  if (!operators) return parseOperand(scanner);
  const first = parseOperators(scanner, level + 1);
  const rest: [Operator, Expression][] = [];
  for (;;) {
    const operator = operators.find((symbol) => scanner.take(symbol));
    if (!operator) return rest.length === 0 ? first : { kind: 'binary', first, rest, offset: first.offset };
    rest.push([operator, parseOperators(scanner, level + 1)]);
  }
}

function parseOperand(scanner: Scanner): Expression {
  const offset = scanner.skipSpace();
  const operator = (['-', '!'] as const).find((symbol) => scanner.take(symbol));
  if (operator) return { kind: 'unary', operator, operand: scanner.nested(() => parseOperand(scanner)), offset };
  const source = parseTerm(scanner, offset);
  const steps = parseSteps(scanner);
  return steps.length === 0 ? source : { kind: 'access', source, steps, offset };
}

function parseTerm(scanner: Scanner, offset: number): Expression {
  const number = parseNumber(scanner);
  if (number) return number;
  if (scanner.take('"')) return buildTemplate(readQuoted(scanner, parseExpression), offset);
  const heredoc = scanner.match(HEREDOC_OPENING);
  if (heredoc) return buildTemplate(readHeredoc(scanner, heredoc, parseExpression), offset);
  if (scanner.take('(')) return { kind: 'group', inner: parseEnclosed(scanner, ')'), offset };
  if (scanner.take('['))
    return scanner.withLines('ignored', () => parseFor(scanner, offset, ']') ?? parseTuple(scanner, offset));
  if (scanner.take('{')) {
    const loop = scanner.withLines('ignored', () => parseFor(scanner, offset, '}'));
    return loop ?? scanner.withLines('matter', () => parseObject(scanner, offset));
  }
  const name = scanner.match(NAME)?.normalize();
  if (name === undefined) {
    const hint = scanner.sees('<<')
      ? "put nothing after a heredoc's marker, not even a space"
      : 'write a value, and put an expression of several lines in parentheses';
    throw scanner.expected('a value', hint);
  }
  if (scanner.take('(')) return scanner.withLines('ignored', () => parseCall(scanner, name, offset));
  const value = KEYWORDS.get(name);
  return value === undefined ? { kind: 'variable', name, offset } : { kind: 'literal', value, offset };
}

function parseNumber(scanner: Scanner): Expression | undefined {
  const offset = scanner.skipSpace();
  const digits = scanner.match(NUMBER);
  if (digits === undefined) return undefined;
  const value = HclNumber.parse(digits);
  if (!value) throw new HclError('this is not a number', 'put a version or an address in quotes').at(offset);
  return { kind: 'literal', value, offset };
}

function parseEnclosed(scanner: Scanner, closing: string): Expression {
  return scanner.withLines('ignored', () => {
    const inner = parseExpression(scanner);
    scanner.expect(closing, 'close the bracket');
    return inner;
  });
}

function parseTuple(scanner: Scanner, offset: number): Expression {
  const items: Expression[] = [];
  while (!scanner.take(']')) {
    items.push(parseExpression(scanner));
    if (!scanner.sees(']')) scanner.expect(',', 'put a comma between the items of a list, and close it with ]');
  }
  return { kind: 'tuple', items, offset };
}

function parseCall(scanner: Scanner, name: string, offset: number): Expression {
  const args: Expression[] = [];
  let spreadsLast = false;
  while (!spreadsLast && !scanner.sees(')')) {
    args.push(parseExpression(scanner));
    spreadsLast = scanner.take('...');
    if (!spreadsLast && !scanner.sees(')')) scanner.expect(',', 'put a comma between arguments, and close them with )');
  }
  scanner.expect(')', 'only the last argument can be followed by ...');
  return { kind: 'call', name, args, spreadsLast, offset };
}

function parseObject(scanner: Scanner, offset: number): Expression {
  const entries: [Expression, Expression][] = [];
  for (scanner.skipLineBreaks(); !scanner.take('}'); scanner.skipLineBreaks()) {
    const key = parseKey(scanner);
    if (!scanner.take(':')) scanner.expect('=', 'write `key = value`');
    entries.push([key, parseExpression(scanner)]);
    if (scanner.take(',') || scanner.skipLineBreaks() || scanner.sees('}')) continue;
    throw scanner.expected('a comma or a new line', 'separate the keys of an object, and put text in quotes');
  }
  return { kind: 'object', entries, offset };
}

/** A name alone is the key itself, and not a variable. */
function parseKey(scanner: Scanner): Expression {
  const offset = scanner.skipSpace();
  const name = scanner.match(NAME);
  if (name && (scanner.sees(':') || (scanner.sees('=') && !scanner.sees('==')))) {
    return { kind: 'literal', value: name.normalize(), offset };
  }
  scanner.offset = offset;
  const key = parseExpression(scanner);
  if (key.kind === 'access' && key.source.kind === 'variable' && key.steps.every(({ kind }) => kind === 'attribute')) {
    const hint = 'put it in quotes if it is the key itself, or in parentheses if it refers to a value';
    throw new HclError('a key with dots is ambiguous', hint).at(offset);
  }
  return key;
}

function parseFor(scanner: Scanner, offset: number, closing: ']' | '}'): Expression | undefined {
  if (!scanner.takeKeyword('for')) return undefined;
  const hint = closing === ']' ? 'write `[for x in list : value]`' : 'write `{for x in list : key => value}`';
  const loop = parseLoop(scanner, parseExpression);
  scanner.expect(':', hint);
  const key = closing === '}' ? parseExpression(scanner) : undefined;
  if (key) scanner.expect('=>', hint);
  const value = parseExpression(scanner);
  const groups = key !== undefined && scanner.take('...');
  const filter = scanner.takeKeyword('if') ? parseExpression(scanner) : undefined;
  scanner.expect(closing, hint);
  return { kind: 'for', loop, key, value, groups, filter, offset };
}

/** `[*]` applies all the steps after it to each item, and `.*` only those that are written with a dot. */
function parseSteps(scanner: Scanner): Step[] {
  const steps: Step[] = [];
  for (;;) {
    if (scanner.token(DOT)) {
      steps.push(scanner.take('*') ? { kind: 'splat', each: parseDottedSteps(scanner) } : parseAfterDot(scanner));
    } else if (!scanner.take('[')) {
      return steps;
    } else if (scanner.take('*')) {
      scanner.expect(']', 'write [*]');
      steps.push({ kind: 'splat', each: scanner.nested(() => parseSteps(scanner)) });
    } else {
      steps.push({ kind: 'index', key: parseEnclosed(scanner, ']') });
    }
  }
}

function parseDottedSteps(scanner: Scanner): Step[] {
  const steps: Step[] = [];
  while (scanner.token(DOT)) steps.push(parseAfterDot(scanner));
  return steps;
}

function parseAfterDot(scanner: Scanner): Step {
  const key = parseNumber(scanner);
  return key ? { kind: 'index', key } : { kind: 'attribute', name: scanner.expectName('write .name or ["name"]') };
}
