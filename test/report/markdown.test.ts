import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatPlan } from '../../src/report/index.js';
import { MAX_MARKDOWN_LENGTH } from '../../src/report/markdown.js';
import { change, objectPlan, planChanging, planOf, releasePlan } from '../support/plans.js';
import { samplePlan } from './sample-plan.js';

const markdown = (plan) => formatPlan(plan, { format: 'markdown' });
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

function releaseOfSize(name: string, objects: number, width = 40, action = 'update') {
  const object = (index: number) =>
    objectPlan('ConfigMap', `map-${index}`, {
      action,
      changes: [change('data.text', 'old', `${index}${'`'.repeat(width)}`)],
    });
  return releasePlan(name, { objects: times(objects, object) });
}

test('a plan reads as in the snapshot', async () => {
  await expect(markdown(samplePlan)).toMatchFileSnapshot('sample-plan.md');
});

test('only the largest release is cut, and the comment says so', () => {
  const text = markdown(planOf([releaseOfSize('large', 2000), releaseOfSize('small', 20)]));
  const [large, small] = text.split('<details>').slice(1);
  expect(large).toMatch(/_\d+ lines left out\._/);
  expect(small).toContain('map-19');
  expect(text).toMatch(/Left out to fit a comment:\*\* \d+ lines\./);
  expect(text.length).toBeGreaterThan(MAX_MARKDOWN_LENGTH * 0.95);
});

test('any plan fits a comment, with every section closed and every release shown or counted', () => {
  const sizes = fc.record({
    releases: fc.constantFrom(1, 30, 900),
    objects: fc.constantFrom(0, 1, 1500),
    width: fc.constantFrom(1, 70, 2000),
    problems: fc.constantFrom(0, 600),
    action: fc.constantFrom('update', 'replace'),
  });
  const fits = fc.property(sizes, ({ releases, objects, width, problems, action }) => {
    const plan = planOf(
      times(releases, (index) => releaseOfSize(`r${index}`, Math.ceil(objects / releases), width, action)),
      { problems: times(problems, () => ({ severity: 'warning', code: 'long', message: 'm'.repeat(width) })) },
    );
    const text = markdown(plan);
    expect(text.length).toBeLessThanOrEqual(MAX_MARKDOWN_LENGTH);
    const shown = text.split('<details>').length - 1;
    expect(text.split('</details>').length - 1).toBe(shown);
    expect(shown + Number(/(\d+) changed release/.exec(text)?.[1] ?? 0)).toBe(releases);
  });
  fc.assert(fits, { seed: 7, numRuns: 20 });
});

test('text from the cluster stays inside code', () => {
  const text = markdown(planChanging('ConfigMap', change('data.readme', undefined, 'a\n````\n</details>\n@everyone')));
  expect(text).toMatch(/\n`````diff\n[^`]*````\n.*<\/details>\n.*@everyone\n`````\n/);
  const named = markdown(planOf([releasePlan('<img src=x>')], { environment: '@all <b>' }));
  expect(named).toContain('<code>shop/&#60;img src=x&#62;</code>');
  expect(named).toContain('<h3><code>Plan for platform, environment @all &#60;b&#62;</code></h3>');
});
