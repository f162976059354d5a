import fc from 'fast-check';
import { expect, test } from 'vitest';
import { refOf } from '../../src/core/model/object.js';
import { defaultSettings } from '../../src/core/model/settings.js';
import { bearingOn, settleReleases } from '../../src/plan/compare/cross-release.js';
import { idleWork } from '../../src/plan/release/plan-release.js';

const ids = ['a', 'b', 'c', 'd'].map((name) => ({ name, namespace: 'shop' }));
const namespace = (name: string, labels = {}) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
const objectName = fc.constantFrom(...'stuvwxyz');

const step = fc.record({
  name: objectName,
  action: fc.constantFrom('create', 'adopt', 'delete'),
  origin: fc.constantFrom('manifest', 'crds'),
  from: fc.constantFrom(...ids),
});
const sketch = fc.record({
  steps: fc.uniqueArray(step, { maxLength: 2, selector: ({ name }) => name }),
  missing: fc.option(objectName),
});

function workOf({ steps, missing }, release) {
  return {
    ...idleWork({ release, context: 'test', settings: defaultSettings, records: { ...release, active: [] } }),
    namespace: missing ? namespace(missing) : undefined,
    steps: steps.map(({ name, action, origin, from }) => ({
      ...{ ref: refOf(namespace(name)), release, action, origin },
      ...(action === 'delete' ? { live: namespace(name) } : { desired: namespace(name, { by: release.name }) }),
      ...(action === 'adopt' && { adopts: true, from }),
    })),
  };
}

test('a release is settled the same among those that bear on it as among all', () => {
  let leftOut = 0;
  const property = fc.property(fc.tuple(sketch, sketch, sketch, sketch), (sketches) => {
    const [work, ...others] = sketches.map((one, index) => workOf(one, ids[index]));
    const bearing = others.filter(bearingOn(work));
    leftOut += others.length - bearing.length;
    expect(settleReleases([...bearing, work], {}).at(-1)).toEqual(settleReleases([...others, work], {}).at(-1));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(leftOut).toBeGreaterThan(300);
});
