import { decodeRunes } from '../bytes.js';
import { CallError } from '../errors.js';
import { type FunctionTable, fn } from '../functions.js';
import { checkItems } from '../limits.js';
import { generateInteger, generateText } from './generate.js';
import { nodeCrypto } from './libraries.js';

const DIGITS = '0123456789';
const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const PRINTABLE = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 0x20 + index));

function randomText(name: string, alphabet: string) {
  return fn(['int'], (length, context) => {
    if (length <= 0) return '';
    checkItems(length);
    const { randomInt } = nodeCrypto();
    const fresh = () => Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join('');
    return generateText(context, { name, args: [length], fresh });
  });
}

function shuffle(text: string): string {
  const { randomInt } = nodeCrypto();
  const shuffled: string[] = [];
  for (const character of text) {
    const place = randomInt(shuffled.length + 1);
    shuffled.push(shuffled[place] ?? character);
    shuffled[place] = character;
  }
  return shuffled.join('');
}

export const randomFunctions: FunctionTable = {
  randAlphaNum: randomText('randAlphaNum', LETTERS + DIGITS),
  randAlpha: randomText('randAlpha', LETTERS),
  randNumeric: randomText('randNumeric', DIGITS),
  randAscii: randomText('randAscii', PRINTABLE),
  randBytes: fn(['int'], (count, context) => {
    if (count < 0) throw new CallError('the count is negative');
    checkItems(count);
    const fresh = () => nodeCrypto().randomBytes(count).toString('base64');
    return generateText(context, { name: 'randBytes', args: [count], fresh });
  }),
  randInt: fn(['int', 'int'], (min, max, context) => {
    if (max <= min) throw new CallError('the second number must be larger than the first');
    const span = BigInt(Math.min(max - min, Number.MAX_SAFE_INTEGER));
    const fresh = () => min + Number(BigInt(`0x${nodeCrypto().randomBytes(16).toString('hex')}`) % span);
    return generateInteger(context, { name: 'randInt', args: [min, max], fresh });
  }),
  uuidv4: fn([], (context) =>
    generateText(context, { name: 'uuidv4', args: [], fresh: () => nodeCrypto().randomUUID() }),
  ),
  shuffle: fn(['string'], (text, context) => {
    checkItems(text.length);
    return generateText(context, { name: 'shuffle', args: [text], fresh: () => shuffle(decodeRunes(text)) });
  }),
};
