import { expect, test } from 'vitest';
import { formatPlan, formatProblem } from '../../src/report/index.js';
import { printable } from '../../src/report/printable.js';
import { change, objectPlan, planOf, releasePlan } from '../support/plans.js';

/** What the runners of GitHub, Azure Pipelines and TeamCity look for in each line. */
const isCommand = (line) => /^\s*::[^:]+::|##(vso|teamcity)?\[/i.test(line);

const commands = [
  '::stop-commands::x',
  '  ::add-mask::x',
  '\u00a0::ERROR file=a,line=1::x',
  'a ##[error]x',
  '###[group]x',
  '##vso[task.setvariable variable=a]x',
  "##teamcity[buildStatus status='SUCCESS']",
];

test.each(commands)('%j is no command in any form of plan, nor in a message', (text) => {
  expect(isCommand(text)).toBe(true);
  const problem = { severity: 'warning', code: 'some', message: `first\n${text}`, hint: `first\n${text}` };
  const body = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'new' }, data: { a: `${text}\n${text}\n` } };
  const changes = [change('data.a', `${text}\nold\n`, `${text}\n${text}!\n`), change('data.b', 'old', text)];
  const objects = [
    objectPlan('ConfigMap', 'old', { changes }),
    objectPlan('ConfigMap', 'new', { action: 'create', body }),
  ];
  const plan = planOf([releasePlan('web', { objects })], { problems: [problem] });

  const forms = (['text', 'markdown', 'html', 'json'] as const).map((format) =>
    formatPlan(plan, { format, full: true }),
  );
  for (const output of [...forms, formatProblem(problem)]) expect(output.split('\n').filter(isCommand)).toEqual([]);
  expect(JSON.parse(formatPlan(plan, { format: 'json' }))).toEqual(plan);
});

test.each(['::1 localhost', '::ffff:10.0.0.1', 'std::vector::size', '## A heading [link]'])('%j stays', (text) => {
  expect(printable(text)).toBe(text);
});
