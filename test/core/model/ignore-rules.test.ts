import { expect, test } from 'vitest';
import { parseIgnoreAnnotation, parseIgnoreFlag } from '../../../src/core/model/ignore-rules.js';

test.each([
  ['kind=Deployment,name=web,path=spec.replicas', { kind: 'Deployment', name: 'web', path: 'spec.replicas' }],
  ['path=spec.ports[port=53,name=dns], kind=Service', { path: 'spec.ports[port=53,name=dns]', kind: 'Service' }],
  ['path=data["a],b"],manager=kubectl-patch', { path: 'data["a],b"]', manager: 'kubectl-patch' }],
  ['path=.data.*', { path: '.data.*' }],
])('--ignore %s is one rule', (text, rule) => expect(parseIgnoreFlag(text)).toEqual(rule));

test.each([
  ['', 'is empty'],
  ['kind=Deployment,path=', 'cannot be read at "path="'],
  ['spec.replicas', 'cannot be read at "spec.replicas"'],
  ['path=a,path=b', 'gives path twice'],
  ['path=/spec/replicas', 'is not a path'],
  ['path=$.spec.replicas', 'is not a path'],
  ['path=spec.ports[port=53', 'cannot be read from'],
])('--ignore "%s" is refused', (text, fault) => expect(() => parseIgnoreFlag(text)).toThrow(fault));

test('an annotation lists paths and managers', () => {
  expect(parseIgnoreAnnotation('spec.replicas, spec.ports[port=53,protocol=UDP]\r\nmanager=k9s\n')).toEqual([
    { path: 'spec.replicas' },
    { path: 'spec.ports[port=53,protocol=UDP]' },
    { manager: 'k9s' },
  ]);
  expect(() => parseIgnoreAnnotation('kind=Deployment')).toThrow('is not a path');
});
