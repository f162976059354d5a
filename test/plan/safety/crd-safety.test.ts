import { describe, expect, test } from 'vitest';
import { objectKey, refOf } from '../../../src/core/model/object.js';
import { ApiError } from '../../../src/kube/api-error.js';
import { droppedFieldsInUse, droppedStoredVersions, instancesOf } from '../../../src/plan/safety/crd-safety.js';
import { readLive, WIDGET_CRD } from '../../fixtures/live-objects.js';
import { object, widgetCrd } from '../../fixtures/objects.js';
import { A, AB, BOTH, crdWith, fields, PRUNING_CASES } from './crd-cases.js';

const instance = (spec, name = 'one') => object('Widget', name, { spec }, 'example.com/v1');
const listing = (...items) => ({ list: async () => ({ items }) });
const refusing = (status: number) => ({ list: () => Promise.reject(new ApiError('cannot list', status, 'no')) });
const pathsOf = (problems) => problems.map(({ path }) => path);

function check(old, next, reader, rewritten = new Map()) {
  return droppedFieldsInUse({ live: crdWith(old), desired: crdWith(next) }, rewritten, reader);
}

test.each(PRUNING_CASES)('%s', async (_title, old, next, spec, lost) => {
  expect(pathsOf(await check(old, next, listing(instance(spec))))).toEqual(lost);
});

describe('a dropped field', () => {
  test('is one error, which names an instance that uses it', async () => {
    const instances = [instance({ a: '1' }), instance(BOTH, 'two'), instance(BOTH, 'three')];
    expect(await check(AB, A, listing(...instances))).toMatchObject([
      { severity: 'error', code: 'crd-drops-field', message: expect.stringContaining('Widget two and others') },
    ]);
  });

  test('names one instance only once, however many of its items use it', async () => {
    const [old, next] = [AB, A].map((items) => fields({ x: { type: 'array', items } }));
    const [problem] = await check(old, next, listing(instance({ x: [BOTH, BOTH] })));
    expect(problem.message).toContain('which Widget one would lose');
  });

  test('counts if a controller or a default set it', async () => {
    const { colour, mode, ...rest } = WIDGET_CRD.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
    const versions = { live: WIDGET_CRD, desired: widgetCrd(WIDGET_CRD.spec.group, rest) };
    const problems = await droppedFieldsInUse(versions, new Map(), listing(readLive('widget-operated')));
    expect(pathsOf(problems)).toEqual(['spec.colour', 'spec.mode']);
  });

  test.each([
    ['is allowed if the same plan removes it from the instance', instance({ a: '1' }), []],
    ['is allowed if the same plan deletes the instance', undefined, []],
    ['is an error if the same plan changes the instance and keeps the field', instance({ b: '3' }), ['spec.b']],
  ])('%s', async (_title, planned, lost) => {
    const rewritten = new Map([[objectKey(refOf(instance(BOTH))), planned]]);
    expect(pathsOf(await check(AB, A, listing(instance(BOTH)), rewritten))).toEqual(lost);
  });

  test("is allowed in the status, which is the controller's to write again", async () => {
    const [live, desired] = [AB, A].map((status) => crdWith(A, undefined, { status }));
    const reader = listing({ ...instance({}), status: BOTH });
    expect(await droppedFieldsInUse({ live, desired }, new Map(), reader)).toEqual([]);
  });

  test('is allowed in a new stored version if a webhook converts to it', async () => {
    const desired = crdWith([AB, A]);
    desired.spec.conversion = { strategy: 'Webhook' };
    expect(await droppedFieldsInUse({ live: crdWith(AB), desired }, new Map(), listing(instance(BOTH)))).toEqual([]);
  });
});

describe('listing the instances', () => {
  test.each([
    ['without the right to list them', 403],
    ['while the conversion webhook is down', 500],
  ])('gives a warning %s', async (_title, status) => {
    expect(await check(AB, A, refusing(status))).toMatchObject([{ severity: 'warning', code: 'crd-unchecked' }]);
  });

  test('fails on any other error', () => expect(check(AB, A, refusing(401))).rejects.toThrow('cannot list'));

  test('is not needed if the schema only grows', async () => expect(await check(A, AB, refusing(401))).toEqual([]));

  test.each([
    ['asks for the stored version', [true, true], ['example.com/v2']],
    ['asks for another version if the stored one is not served', [true, false], ['example.com/v1']],
    ['is impossible if no version is served', [false, false], undefined],
  ])('%s', async (_title, served, asked) => {
    const crd = crdWith([A, A]);
    for (const [index, version] of crd.spec.versions.entries()) version.served = served[index];
    expect(await instancesOf(crd, { list: async ({ apiVersion }) => ({ items: [apiVersion] }) })).toEqual(asked);
  });
});

test.each([
  ['a stored version may stay beside a new one', ['v1'], ['v2', 'v1'], []],
  ['a version in which nothing was stored may be dropped', ['v2'], ['v2'], []],
  ['the stored version must not be dropped', ['v1'], ['v2'], ['v1']],
  ['a version that was stored earlier must not be dropped', ['v1', 'v2'], ['v2'], ['v1']],
  ['each dropped version is named', ['v1', 'v2'], ['v3'], ['v1', 'v2']],
])('%s', (_title, storedVersions, versions, dropped) => {
  const live = { ...crdWith([A, A]), status: { storedVersions } };
  expect(droppedStoredVersions(live, widgetCrd('example.com', {}, versions))).toMatchObject(
    dropped.map((name) => ({ code: 'crd-drops-stored-version', message: expect.stringContaining(`version ${name} `) })),
  );
});
