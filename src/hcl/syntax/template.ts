import { HclError } from '../errors.js';
import type { Piece } from './template-pieces.js';
import type { Expression } from './tree.js';

type Part = Exclude<Piece, { kind: 'else' | 'endif' | 'endfor' }>;

const isPart = (piece: Piece): piece is Part => !['else', 'endif', 'endfor'].includes(piece.kind);

/** Nests the flat pieces of a string by their `%{ if }` and `%{ for }`. */
export function buildTemplate(pieces: Piece[], offset: number): Expression {
  const [only] = pieces;
  // A string that is one interpolation and nothing else keeps the type of what is in it.
  if (pieces.length === 1 && only?.kind === 'insert') return { kind: 'group', inner: only.expression, offset };
  let next = 0;

  const close = (opening: Piece, kind: Piece['kind']) => {
    if (pieces[next++]?.kind === kind) return;
    throw new HclError(`this %{ ${opening.kind} } is never closed`, `end it with %{ ${kind} }`).at(opening.offset);
  };

  const partOf = (piece: Part): Expression => {
    const { offset } = piece;
    switch (piece.kind) {
      case 'text':
        return { kind: 'literal', value: piece.text, offset };
      case 'insert':
        return piece.expression;
      case 'for': {
        const body = section(offset);
        close(piece, 'endfor');
        return { kind: 'repeat', loop: piece.loop, body, offset };
      }
      case 'if': {
        const whenTrue = section(offset);
        if (pieces[next]?.kind === 'else') next++;
        const whenFalse = section(offset);
        close(piece, 'endif');
        return { kind: 'conditional', condition: piece.expression, whenTrue, whenFalse, offset };
      }
    }
  };

  /** Reads up to the next `else`, `endif` or `endfor` of this level. */
  const section = (offset: number): Expression => {
    const parts: Expression[] = [];
    for (let piece = pieces[next]; piece && isPart(piece); piece = pieces[next]) {
      next++;
      parts.push(partOf(piece));
    }
    return { kind: 'template', parts, offset };
  };

  const template = section(offset);
  const stray = pieces[next];
  if (!stray) return template;
  throw new HclError(`this %{ ${stray.kind} } has no beginning`, 'remove it, or add its if or for').at(stray.offset);
}
