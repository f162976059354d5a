import type { Expression, Loop, Step } from './tree.js';

/** A use of a variable that no `for` declares. In `a.b.c` the root is `a` and the attribute is `b`. */
export interface Reference {
  root: string;
  attribute?: string;
  offset: number;
}

export function referencesOf(expression: Expression, declared: readonly (string | undefined)[] = []): Reference[] {
  const within = (children: (Expression | undefined)[], names = declared) =>
    children.flatMap((child) => (child ? referencesOf(child, names) : []));
  const inLoop = ({ keyName, valueName, collection }: Loop, children: (Expression | undefined)[]) =>
    within([collection]).concat(within(children, [...declared, keyName, valueName]));

  switch (expression.kind) {
    case 'literal':
      return [];
    case 'variable':
      return declared.includes(expression.name) ? [] : [{ root: expression.name, offset: expression.offset }];
    case 'access': {
      const { source, steps } = expression;
      const attribute = source.kind === 'variable' && steps[0]?.kind === 'attribute' ? steps[0].name : undefined;
      const ofSource = within([source]).map((reference): Reference => ({ attribute, ...reference }));
      return ofSource.concat(within(keysOf(steps)));
    }
    case 'group':
      return within([expression.inner]);
    case 'template':
      return within(expression.parts);
    case 'repeat':
      return inLoop(expression.loop, [expression.body]);
    case 'for':
      return inLoop(expression.loop, [expression.key, expression.value, expression.filter]);
    case 'tuple':
      return within(expression.items);
    case 'object':
      return within(expression.entries.flat());
    case 'call':
      return within(expression.args);
    case 'unary':
      return within([expression.operand]);
    case 'binary':
      return within([expression.first, ...expression.rest.map(([, operand]) => operand)]);
    case 'conditional':
      return within([expression.condition, expression.whenTrue, expression.whenFalse]);
  }
}

function keysOf(steps: Step[]): Expression[] {
  return steps.flatMap((step) => (step.kind === 'splat' ? keysOf(step.each) : step.kind === 'index' ? [step.key] : []));
}
