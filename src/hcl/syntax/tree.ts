import type { Value } from '../values/value.js';

/** From the loosest to the tightest. Within a level, an operator comes before those that it starts with. */
export const OPERATOR_LEVELS = [
  ['||'],
  ['&&'],
  ['==', '!='],
  ['<=', '>=', '<', '>'],
  ['+', '-'],
  ['*', '/', '%'],
] as const;

export type Operator = (typeof OPERATOR_LEVELS)[number][number];

/** Chains of operators and of steps are lists, so that only nesting in the text makes a tree deep. */
export type Expression = { offset: number } & (
  | { kind: 'literal'; value: Value }
  | { kind: 'variable'; name: string }
  | { kind: 'group'; inner: Expression }
  | { kind: 'template'; parts: Expression[] }
  /** The `%{ for }` of a template. */
  | { kind: 'repeat'; loop: Loop; body: Expression }
  | { kind: 'tuple'; items: Expression[] }
  | { kind: 'object'; entries: [key: Expression, value: Expression][] }
  | { kind: 'for'; loop: Loop; key?: Expression; value: Expression; groups: boolean; filter?: Expression }
  | { kind: 'call'; name: string; args: Expression[]; spreadsLast: boolean }
  | { kind: 'access'; source: Expression; steps: Step[] }
  | { kind: 'unary'; operator: '-' | '!'; operand: Expression }
  | { kind: 'binary'; first: Expression; rest: [Operator, Expression][] }
  | { kind: 'conditional'; condition: Expression; whenTrue: Expression; whenFalse: Expression }
);

export type ExpressionOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;

export type Step =
  { kind: 'attribute'; name: string } | { kind: 'index'; key: Expression } | { kind: 'splat'; each: Step[] };

/** `for keyName, valueName in collection`. */
export interface Loop {
  keyName?: string;
  valueName: string;
  collection: Expression;
}

export interface Attribute {
  name: string;
  offset: number;
  expression: Expression;
}

export interface Body {
  attributes: Attribute[];
  blocks: Block[];
}

export interface Block extends Body {
  type: string;
  labels: string[];
  offset: number;
}
