import { truncate } from '../core/text/truncate.js';
import type { MapShape, Shape } from './shape.js';

interface PrintOptions {
  /** How a free shape is written. */
  free: string;
  /** If given, each member is printed on its own line, with its description. Default: one line, and no descriptions. */
  indent?: string;
}

const MAX_DESCRIPTION_LENGTH = 300;

export function printShape(shape: Shape, options: PrintOptions): string {
  switch (shape.type) {
    case 'free':
      return options.free;
    case 'text':
      return shape.text;
    case 'union':
      return shape.options.map((option) => printShape(option, options)).join(' | ');
    case 'list':
      return shape.item.type === 'union'
        ? `(${printShape(shape.item, options)})[]`
        : `${printShape(shape.item, options)}[]`;
    case 'map':
      return printMap(shape, options);
  }
}

function printMap({ members, rest }: MapShape, options: PrintOptions): string {
  const { free, indent } = options;
  if (members.size === 0) return `{ [key: string]: ${rest ? printShape(rest, options) : free} }`;
  const inner = { free, indent: indent === undefined ? undefined : `${indent}  ` };
  const lines = [...members].flatMap(([key, { shape, required, description }]) => [
    ...(description && indent !== undefined ? [`/** ${summary(description)} */`] : []),
    `${printKey(key)}${required ? '' : '?'}: ${printShape(shape, inner)};`,
  ]);
  // An index signature has to admit every named member too.
  if (rest) lines.push(`[key: string]: ${free} | undefined;`);
  if (indent === undefined) return `{ ${lines.join(' ').slice(0, -1)} }`;
  return `{\n${lines.map((line) => `${inner.indent}${line}\n`).join('')}${indent}}`;
}

export function printKey(key: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key);
}

/** The first paragraph, on one line. The text comes from a chart, so it must not be able to end the comment. */
function summary(description: string): string {
  const text = (description.trim().split(/\n\s*\n/)[0] ?? '').replace(/\s+/g, ' ');
  const short = truncate(text, MAX_DESCRIPTION_LENGTH);
  return short.replaceAll('*/', '*\\/');
}
