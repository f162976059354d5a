import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { buildGraph } from '../../src/stack/graph.js';
import { failureOf } from '../support/failure.js';

const node = (name, more = {}) => ({ name, needs: [], stage: 0, declaredAt: { file: 'stack.ts', line: 1 }, ...more });
const names = (nodes) => nodes.map(({ name }) => name).join(' ');

function waitsOf(step, found = new Set()) {
  for (const other of [...step.needs, ...step.after]) if (!found.has(other)) waitsOf(other, found.add(other));
  return [...found].flatMap((other) => other.release ?? []);
}

describe('needs', () => {
  const eks = 'arn:aws:eks:eu-west-1:1:cluster/prod';
  const targets = [
    node('db', { namespace: 'shop', context: 'eu' }),
    node('db', { namespace: 'data', context: 'eu' }),
    node('db', { namespace: 'shop', context: eks }),
    node('db', { context: 'eu' }),
  ];
  test.each([
    ['db', 0],
    ['data/db', 1],
    [`${eks}/shop/db`, 2],
    ['eu//db', 3],
  ])('%s is completed from the release that needs it', (need, index) => {
    const web = node('web', { namespace: 'shop', context: 'eu', needs: [need] });
    expect(buildGraph([web, ...targets]).needsOf(web)).toEqual([targets[index]]);
  });

  test('duplicates, unknown names and cycles are refused together', async () => {
    const { problems } = await failureOf(() =>
      buildGraph([
        node('a', { needs: ['b'] }),
        node('b', { needs: ['c'] }),
        node('c', { needs: ['a'] }),
        node('postgres', { namespace: 'data' }),
        node('postgres', { namespace: 'data' }),
        node('web', { namespace: 'shop', needs: ['postgress', 'web'] }),
      ]),
    );
    expect(problems.map(({ code }) => code)).toEqual([
      'duplicate-release',
      'unknown-need',
      'needs-cycle',
      'needs-cycle',
    ]);
    expect(problems[1].hint).toBe('did you mean "data/postgres"?');
    expect(problems[2].message).toContain('a -> b -> c -> a');
    expect(problems[3].message).toContain('shop/web -> shop/web');
  });

  test('a disabled twin is no duplicate, and the enabled one is what is needed', () => {
    const nodes = [node('db', { enabled: false }), node('db'), node('web', { needs: ['db'] })];
    expect(buildGraph(nodes).needsOf(nodes[2])[0]).toBe(nodes[1]);
  });

  test('a chain longer than the call stack is sorted', () => {
    const chain = Array.from({ length: 20_000 }, (_, i) => node(`r${i}`, { needs: i < 19_999 ? [`r${i + 1}`] : [] }));
    expect(buildGraph(chain).order[0].name).toBe('r19999');
  });
});

test.each([
  [{}, 'web'],
  [{ includeNeeds: true }, 'db web'],
  [{ includeTransitiveNeeds: true }, 'disk db web'],
])('selection with %o', (options, selected) => {
  const graph = buildGraph([
    node('web', { needs: ['db', 'off'] }),
    node('db', { needs: ['disk'] }),
    node('disk'),
    node('off', { enabled: false }),
  ]);
  expect(names(graph.select(({ name }) => name === 'web' || name === 'off', options))).toBe(selected);
});

describe('schedule', () => {
  test('stages order releases without making them depend on each other', () => {
    const graph = buildGraph([node('late', { stage: 1 }), node('early')]);
    const late = graph.schedule(graph.order).at(-1);
    expect([names(waitsOf(late)), late.needs]).toEqual(['early', []]);
  });

  test('stage edges are linear in the number of releases', () => {
    const graph = buildGraph(Array.from({ length: 1000 }, (_, i) => node(`r${i}`, { stage: i % 2 })));
    expect(graph.schedule(graph.order).flatMap((step) => step.after)).toHaveLength(1000);
  });

  test('whatever the stages and the selection, needs come first, and last in reverse', () => {
    const spec = fc.record({ stage: fc.nat(2), needs: fc.array(fc.nat(), { maxLength: 2 }), selected: fc.boolean() });
    const property = fc.property(fc.array(spec, { maxLength: 9 }), fc.boolean(), (specs, reverse) => {
      const nodes = specs.map((s, i) => node(`r${i}`, { ...s, needs: i ? s.needs.map((n) => `r${n % i}`) : [] }));
      const graph = buildGraph(nodes.toReversed());
      const selected = graph.select((n) => n.selected);
      const steps = graph.schedule(selected, { reverse });
      expect(steps.flatMap((step) => step.release ?? [])).toEqual(reverse ? selected.toReversed() : selected);
      for (const [index, step] of steps.entries()) {
        for (const other of [...step.needs, ...step.after]) expect(steps.slice(0, index)).toContain(other);
      }
      const allNeedsOf = (release) => graph.needsOf(release).flatMap((needed) => [needed, ...allNeedsOf(needed)]);
      const stepOf = (release) => steps.find((step) => step.release === release);
      for (const release of selected) {
        for (const needed of allNeedsOf(release).filter((n) => n.selected)) {
          expect(waitsOf(stepOf(reverse ? needed : release))).toContain(reverse ? release : needed);
        }
      }
    });
    fc.assert(property, { seed: 4, numRuns: 200 });
  });
});
