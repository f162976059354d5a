import { expect, test } from 'vitest';
import { forbidsAnyChange } from '../../../src/plan/predict/immutability.js';

test.each([
  ['self == oldSelf', true],
  ['oldSelf==self', true],
  ['self.engine == oldSelf.engine', true],
  ['self.?engine == oldSelf.?engine', true],
  ['!has(oldSelf.engine) || (has(self.engine) && self.engine == oldSelf.engine)', true],
  ["oldSelf == '' || self == oldSelf", true],
  ['!oldSelf.hasValue() || self == oldSelf.value()', true],
  ['has(oldSelf.a) ? self.a == oldSelf.a : true', true],
  ['self >= oldSelf', false],
  ['self != oldSelf', false],
  ['self == oldSelf + 1', false],
  ['self == oldSelf || self > oldSelf', false],
  ["self == oldSelf || (oldSelf == 'a' && self == 'b')", false],
  ['self.a == oldSelf.b', false],
  ['self.size() == oldSelf.size()', false],
  ['oldSelf.all(item, item in self)', false],
])('%s forbids any change: %s', (rule, expected) => expect(forbidsAnyChange(rule)).toBe(expected));
