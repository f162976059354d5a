import fc from 'fast-check';
import { expect, test } from 'vitest';
import { refOf } from '../../../src/core/model/object.js';
import { defaultSettings } from '../../../src/core/model/settings.js';
import { affects, checkAcrossReleases } from '../../../src/plan/compare/cross-release.js';
import { emptyChangeSet } from '../../../src/plan/release/plan-release.js';

const ids = ['a', 'b', 'c', 'd'].map((name) => ({ name, namespace: 'shop' }));
const namespace = (name: string, labels = {}) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
const objectName = fc.constantFrom(...'stuvwxyz');

const objectChange = fc.record({
  name: objectName,
  action: fc.constantFrom('create', 'adopt', 'delete'),
  origin: fc.constantFrom('manifest', 'crds'),
  from: fc.constantFrom(...ids),
});
const sketch = fc.record({
  objectChanges: fc.uniqueArray(objectChange, { maxLength: 2, selector: ({ name }) => name }),
  missing: fc.option(objectName),
});

function changeSetOf({ objectChanges, missing }, release) {
  return {
    ...emptyChangeSet({ release, context: 'test', settings: defaultSettings, records: { ...release, active: [] } }),
    namespace: missing ? namespace(missing) : undefined,
    objectChanges: objectChanges.map(({ name, action, origin, from }) => ({
      ...{ ref: refOf(namespace(name)), release, action, origin },
      ...(action === 'delete' ? { live: namespace(name) } : { desired: namespace(name, { by: release.name }) }),
      ...(action === 'adopt' && { takeover: { from }, awaitedDeletes: [] }),
      ...(action === 'create' && { awaitedDeletes: [] }),
      ...(action === 'delete' && { mountedBy: [] }),
    })),
  };
}

test('a release gets the same result when it is checked against only the releases that affect it', () => {
  let leftOut = 0;
  const property = fc.property(fc.tuple(sketch, sketch, sketch, sketch), (sketches) => {
    const [changeSet, ...others] = sketches.map((one, index) => changeSetOf(one, ids[index]));
    const affecting = others.filter(affects(changeSet));
    leftOut += others.length - affecting.length;
    expect(checkAcrossReleases([...affecting, changeSet], {}).at(-1)).toEqual(
      checkAcrossReleases([...others, changeSet], {}).at(-1),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(leftOut).toBeGreaterThan(300);
});
