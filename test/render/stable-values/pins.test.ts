import { expect, test } from 'vitest';
import { decoyOf } from '../../../src/render/stable-values/generators.js';
import { pinnedText, pinTo } from '../../../src/render/stable-values/pins.js';

const object = { apiVersion: 'v1', kind: 'Secret', name: 'a' };
const hash = (first: string, last: string, fill: string) => `$2a$10$${first}${fill.repeat(51)}${last}`;

test.each([
  ['bcrypt', hash('/', 'a', 'b'), hash('A', 'e', 'c')],
  ['bcrypt', hash('.', '.', 'b'), hash('A', 'e', 'c')],
  ['bcrypt', hash('A', 'e', 'b'), hash('/', '.', 'c')],
  ['htpasswd', `a.b:${hash('/', '.', 'b')}`, `a.b:${hash('A', 'e', 'c')}`],
  ['randBytes', '+abcdefghijklmn/', 'ABCDEFGHIJKLMNOP'],
])('punctuation that %s gave by chance is not taken for fixed text: %s', (name, text, earlier) => {
  const other = { text: String(decoyOf({ key: 'k', name, args: [], value: text })), name: 'a' };
  const pin = pinTo({ id: '', object, steps: ['data', 'key'], text, other, hook: false }, earlier);
  expect(pin && pinnedText(text, pin)).toBe(earlier);
});
