import { HclError, inSource, type Source } from '../errors.js';
import { checkSize } from '../limits.js';
import { parseExpression } from './expression.js';
import { NAME, Scanner } from './scanner.js';
import type { Attribute, Block, Body } from './tree.js';

const HINT = 'write `name = value`, with no quotes around the name';
const QUOTED_LABEL = /"[^"\n]*"/y;

export function parseHcl(source: Source): Body {
  return inSource(source, 0, () => {
    checkSize(source.text.length);
    const scanner = new Scanner(source.text);
    return parseBody(scanner, () => scanner.isAtEnd);
  });
}

function parseBody(scanner: Scanner, isOver: () => boolean): Body {
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  for (scanner.skipLineBreaks(); !isOver(); ) {
    const offset = scanner.skipSpace();
    const name = scanner.expectName(HINT);
    if (!scanner.take('=')) blocks.push(parseBlock(scanner, name, offset));
    else if (attributes.has(name)) throw new HclError('this is set twice in one block', 'remove one', name).at(offset);
    else attributes.set(name, { name, offset, expression: parseExpression(scanner) });
    if (!scanner.skipLineBreaks() && !isOver()) {
      throw scanner.expected('a new line', 'put each setting on a line of its own, with no comma, and text in quotes');
    }
  }
  return { attributes: [...attributes.values()], blocks };
}

function parseBlock(scanner: Scanner, type: string, offset: number): Block {
  const labels: string[] = [];
  while (!scanner.take('{')) {
    const label = scanner.token(NAME) ?? scanner.token(QUOTED_LABEL)?.slice(1, -1);
    if (label === undefined) throw scanner.expected('"=" or "{"', HINT);
    labels.push(label);
  }
  const body = scanner.nested(() => parseBody(scanner, () => scanner.sees('}')));
  scanner.take('}');
  return { type, labels, offset, ...body };
}
