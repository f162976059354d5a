import { sharedMemo } from '../../core/memo.js';
import { type ByteString, toBuffer } from '../bytes.js';
import { nodeCrypto } from './libraries.js';

// The Master Password algorithm, whose specification fixes every constant here.

const SCOPE = 'com.lyndir.masterpassword';
const VOWELS = 'AEIOU';
const CONSONANTS = 'BCDFGHJKLMNPQRSTVWXYZ';
const LETTERS = VOWELS + VOWELS.toLowerCase() + CONSONANTS + CONSONANTS.toLowerCase();

const CLASSES: Record<string, string> = {
  C: CONSONANTS,
  c: CONSONANTS.toLowerCase(),
  v: VOWELS.toLowerCase(),
  a: LETTERS,
  n: '0123456789',
  o: "@&%?,=[]_:-+*$#!'^~;()/.",
  x: `${LETTERS}0123456789!@#$%^&*()`,
};

/** Three syllables, each ending in a vowel or a consonant, with a digit and a symbol after one of them. */
const LONG = ['vvv', 'cvv', 'vcv', 'vvc', 'ccv', 'vcc', 'cvc'].flatMap((endings) =>
  [0, 1, 2].map((marked) => [...endings].map((end, index) => `Cvc${end}${index === marked ? 'no' : ''}`).join('')),
);

const SHAPES = new Map([
  ['maximum', [`ano${'x'.repeat(17)}`, `a${'x'.repeat(17)}no`]],
  ['long', LONG],
  ['medium', ['CvcnoCvc', 'CvcCvcno']],
  ['short', ['Cvcn']],
  ['basic', ['aaanaaan', 'aannaaan', 'aaannaaa']],
  ['pin', ['nnnn']],
]);

function uint32(value: number): ByteString {
  return String.fromCharCode(value >>> 24, (value >>> 16) & 0xff, (value >>> 8) & 0xff, value & 0xff);
}

function scoped(text: ByteString): ByteString {
  return SCOPE + uint32(text.length) + text;
}

const masterKeys = sharedMemo<Buffer>(32 * 1024);

/** The slow step. It does not depend on the site, so one run serves all of a user's passwords. */
function masterKey(user: ByteString, password: ByteString): Buffer {
  return masterKeys.get(scoped(user) + password, () => {
    const cost = { N: 32768, r: 8, p: 2, maxmem: 64 * 1024 * 1024 };
    return nodeCrypto().scryptSync(toBuffer(password), toBuffer(scoped(user)), 64, cost);
  });
}

export function derivePassword(
  counter: number,
  type: ByteString,
  password: ByteString,
  user: ByteString,
  site: ByteString,
): ByteString {
  const shapes = SHAPES.get(type);
  if (!shapes) return `cannot find password template ${type}`;
  const hmac = nodeCrypto().createHmac('sha256', masterKey(user, password));
  const seed = hmac.update(toBuffer(scoped(site) + uint32(counter))).digest();
  const choose = (choices: ArrayLike<string>, index: number) => choices[seed.readUInt8(index) % choices.length] ?? '';
  return [...choose(shapes, 0)].map((kind, index) => choose(CLASSES[kind] ?? '', index + 1)).join('');
}
