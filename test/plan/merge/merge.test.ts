import { describe, expect, test } from 'vitest';
import { jsonEqual } from '../../../src/core/data/json.js';
import { ownerOf } from '../../../src/objects/ownership.js';
import { diffObjects } from '../../../src/plan/merge/diff.js';
import { rulesNaming } from '../../../src/plan/merge/field-rules.js';
import { mergeObject } from '../../../src/plan/merge/merge.js';
import { charts, type LiveName, NAMESPACE } from '../../fixtures/live-objects.js';
import { type Given, inputsFor, outcomeOf } from './inputs.js';
import { MERGE_CASES } from './merge-cases.js';

function merge(name: LiveName, given?: Given) {
  const { live, desired, rules } = inputsFor(name, given);
  return mergeObject(live, desired, rules);
}

describe.each(Object.entries(MERGE_CASES))('%s', (_group, cases) => {
  test.each(cases)('%s', (_title, name, given, outcome) => {
    const inputs = inputsFor(name, given);
    const { merged, keptDrift } = mergeObject(inputs.live, inputs.desired, inputs.rules);
    const differences = diffObjects(inputs.live, merged);
    expect(outcomeOf(differences, keptDrift)).toEqual(outcome);
    // A plan sends no dry run for an object that is equal to the merged one.
    expect(jsonEqual(merged, inputs.live)).toBe(differences.length === 0);
    expect(inputs).toEqual(inputsFor(name, given));
  });
});

// biome-ignore format: a table
test.each<[string, LiveName, Given, boolean]>([
  ['an apply changes a value', 'config', { chart: charts.config({ a: '9', b: '2' }) }, false],
  ['an apply reverts a hand edit', 'config-edited', {}, false],
  ['an apply removes a key that only we own', 'config', { chart: charts.config({ a: '1' }) }, false],
  ['only a patch removes a key added by hand', 'config-added', {}, true],
  ['only a patch removes a key that Helm 3 wrote', 'config-helm3', { chart: charts.config({ a: '1' }) }, true],
  ['only a patch empties a map without removing it', 'config', { chart: charts.config({}) }, true],
])('%s', (_title, name, given, needsPatch) => expect(merge(name, given).needsPatch).toBe(needsPatch));

describe('the apply configuration', () => {
  test('is the desired object, without the fields of controllers', () => {
    expect(merge('config-operated').applyConfig).toEqual(inputsFor('config-operated').desired);
  });

  test('leaves out a kept field, so that its manager goes on owning it', () => {
    expect(merge('config-added', { drift: 'keep-added' }).applyConfig.data).toEqual({ a: '1', b: '2' });
  });

  test('leaves out a filled placeholder, so that the controller meets no conflict', () => {
    expect(merge('secret-filled').applyConfig.data).toEqual({ user: btoa('app') });
  });

  test('has the live value of an ignored field that we own, which the server would otherwise remove', () => {
    const given = { chart: charts.config({ a: '9' }), ignore: [{ path: 'data.*' }] };
    expect(merge('config', given).applyConfig.data).toEqual({ a: '1', b: '2' });
  });

  test("has a controller's key in an atomic map that changes, and the key is noted as the controller's", () => {
    const { applyConfig, foreignKeys } = merge('service-operated', {
      chart: charts.service({ selector: { app: 'new' } }),
    });
    expect(applyConfig.spec.selector).toEqual({ app: 'new', hash: 'abc' });
    expect(foreignKeys).toEqual(['spec.selector.hash']);
  });

  test('names the object and its release even if every field is ignored', () => {
    const { applyConfig } = merge('config-restored', { ignore: [{ kind: 'ConfigMap' }] });
    expect(applyConfig).toMatchObject({ kind: 'ConfigMap', metadata: { name: 'config-restored' } });
    expect(ownerOf(applyConfig)).toEqual({ name: 'web', namespace: NAMESPACE });
  });
});

test("a replacement takes kept and ignored fields along, but not a controller's", () => {
  const { carried } = merge('config-labelled', { drift: 'keep-added', ignore: [{ path: 'data.a' }] });
  expect(carried.map((path) => path.join('.')).sort()).toEqual(['data.a', 'metadata.labels.team']);
});

test.each([
  [{ kind: 'Deployment.apps' }, true],
  [{ kind: 'Deployment.example.com' }, false],
  [{ name: 'w*' }, true],
  [{ name: 'w' }, false],
])('the rule %j names the Deployment web: %s', (rule, names) => {
  expect(rulesNaming(charts.deployment(), [rule])).toEqual(names ? [rule] : []);
});

test("a rule on a port's number does not keep the edit of another manager", () => {
  const { merged } = merge('service-edited', { ignore: [{ path: 'spec.ports[*].port', manager: 'k9s' }] });
  expect(merged.spec.ports).toMatchObject([{ port: 80 }]);
});
