import { getOwn } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';

type Labels = Readonly<Record<string, string>>;

const PRESENCE = /^(!?)\s*([\w./-]+)$/;
const COMPARISON = /^([\w./-]+)\s*(==|!=|=|<|>)\s*([\w.-]*)$/;
const MEMBERSHIP = /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/;

/** A test for a Kubernetes label selector, such as `tier in (web, api),!canary`. */
export function compileLabelSelector(selector: string): (labels: Labels | undefined) => boolean {
  const parts = selector.trim() === '' ? [] : selector.split(/,(?![^(]*\))/);
  const tests = parts.map((part) => {
    const test = compileRequirement(part.trim());
    if (test) return test;
    throw new KeelsonError('bad-selector', `cannot read the label selector ${JSON.stringify(selector)}`, {
      hint: 'write it as for kubectl, as in app=web,tier in (a, b),!canary',
    });
  });
  return (labels) => tests.every((test) => test(labels ?? {}));
}

function compileRequirement(text: string): ((labels: Labels) => boolean) | undefined {
  const [, absent, presentKey] = PRESENCE.exec(text) ?? [];
  if (presentKey !== undefined) return (labels) => Object.hasOwn(labels, presentKey) !== (absent === '!');

  const [, key, operator, operand = ''] = COMPARISON.exec(text) ?? MEMBERSHIP.exec(text) ?? [];
  if (key === undefined) return undefined;
  if (operator === '<') return (labels) => Number(getOwn(labels, key)) < Number(operand);
  if (operator === '>') return (labels) => Number(getOwn(labels, key)) > Number(operand);
  const values = new Set<string | undefined>(operand.split(',').map((value) => value.trim()));
  const negated = operator === '!=' || operator === 'notin';
  return (labels) => values.has(getOwn(labels, key)) !== negated;
}
