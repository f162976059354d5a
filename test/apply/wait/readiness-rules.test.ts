import { expect, test } from 'vitest';
import { expectedStatus } from '../../../src/apply/wait/expected-status.js';
import { readinessOf } from '../../../src/apply/wait/readiness.js';
import { ReadyJudge } from '../../../src/apply/wait/ready-judge.js';

const widget = (status) => ({
  apiVersion: 'example.test/v1',
  kind: 'Widget',
  metadata: { name: 'w', generation: 2 },
  status,
});
const conditions = (...list) => ({
  conditions: list
    .map((text) => text.split(' '))
    .map(([type, status, generation]) => ({ type, status, observedGeneration: generation && Number(generation) })),
});

test.each([
  [conditions('Ready True 2'), 'ready'],
  [conditions('Ready True 1'), 'progressing'],
  [conditions('Available False'), 'progressing'],
  [conditions('Available Degraded 2', 'Reconciled True 2'), 'progressing'],
  [conditions('Available True 1', 'Reconciled True 1'), 'progressing'],
  [conditions('Ready True 2', 'Synced False 2'), 'progressing'],
  [conditions('Ready True 2', 'Synced True 1'), 'ready'],
  [conditions('AllReplicasReady False', 'ReconcileSuccess True'), 'progressing'],
  [conditions('Accepted True 2', 'Programmed Unknown 2'), 'progressing'],
  [conditions('Paused False'), 'ready'],
  [{ parents: [conditions('Accepted True 2'), conditions('Accepted False 2')] }, 'progressing'],
  [{ observedGeneration: '1', phase: 'Healthy' }, 'progressing'],
  [{ observedGeneration: '2', phase: 'Progressing', ...conditions('Available True') }, 'progressing'],
  [{ observedGeneration: '2', phase: 'Healthy', ...conditions('Available True') }, 'ready'],
  [{ phase: 'Error' }, 'stuck'],
  [{ status: 'InProgress' }, 'progressing'],
  [{ state: 'ready' }, 'ready'],
])('a custom resource with the status %j is %s', (status, state) => {
  expect(readinessOf(widget(status)).state).toBe(state);
});

const column = (type) => ({ jsonPath: `.status.conditions[?(@.type == '${type}')].status` });
const declared = { properties: { status: { properties: { conditions: {} } } } };

test.each([
  ['no status', { properties: { spec: {} } }, [], { conditions: [], graceSeconds: 0 }],
  ['any fields', { 'x-kubernetes-preserve-unknown-fields': true }, [], { conditions: [], graceSeconds: 10 }],
  ['conditions', declared, [column('Paused')], { conditions: [], graceSeconds: 30 }],
  ['a column', declared, [column('Available')], { conditions: ['Available'], graceSeconds: 30 }],
])('a CRD that declares %s', (_name, openAPIV3Schema, additionalPrinterColumns, expected) => {
  const versions = [{ name: 'v1', schema: { openAPIV3Schema }, additionalPrinterColumns }];
  expect(expectedStatus({ spec: { versions } }, 'v1')).toEqual(expected);
});

const rule = {
  kind: 'widget.example.test',
  ready: { 'status.health': ['green', 'yellow'], 'status.conditions[type=Built].status': 'True' },
  failed: { 'status.health': 'red' },
};

test.each([
  [undefined, { state: 'progressing', reason: 'status.health is absent, not green or yellow' }],
  [{ health: 'yellow', ...conditions('Built True', 'Ready False') }, { state: 'ready' }],
  [{ health: 'green', ...conditions('Built True 1') }, { state: 'progressing' }],
  [{ health: 'red', observedGeneration: 1 }, { state: 'progressing' }],
  [{ health: 'red' }, { state: 'failed', reason: 'status.health is "red"' }],
])("by a stack's own rule, the status %j gives %j", async (status, readiness) => {
  const judge = await ReadyJudge.of([widget(status)], { waitForJobs: false, readiness: [rule] }, undefined);
  expect(judge.judge(widget(status))).toMatchObject(readiness);
});
