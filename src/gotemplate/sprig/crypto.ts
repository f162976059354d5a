import { type ByteString, fromBuffer, fromText, toBuffer, toText } from '../bytes.js';
import { CallError } from '../errors.js';
import { type FunctionTable, fn } from '../functions.js';
import { derivePassword } from './derive-password.js';
import { decodeBase64 } from './encodings.js';
import { generateText } from './generate.js';
import { bcryptjs, nodeCrypto } from './libraries.js';

const BCRYPT_COST = 10;
const BCRYPT_BYTES = 72;
const AES_BLOCK = 16;

function digest(algorithm: string) {
  return fn(['string'], (bytes) => nodeCrypto().createHash(algorithm).update(bytes, 'latin1').digest('hex'));
}

function adler32(bytes: ByteString): string {
  let low = 1;
  let high = 0;
  for (let index = 0; index < bytes.length; index++) {
    low = (low + bytes.charCodeAt(index)) % 65521;
    high = (high + low) % 65521;
  }
  return String(high * 65536 + low);
}

function bcrypt(password: ByteString): string {
  if (password.length > BCRYPT_BYTES) {
    return `failed to encrypt string with bcrypt: bcrypt: password length exceeds ${BCRYPT_BYTES} bytes`;
  }
  // bcryptjs takes text and not bytes, so for invalid UTF-8 it would hash a different password.
  if (fromText(toText(password)) !== password)
    throw new CallError('the password is not valid UTF-8', 'encode it with `b64enc`');
  const { encodeBase64, hashSync } = bcryptjs();
  return hashSync(toText(password), `$2a$${BCRYPT_COST}$${encodeBase64(nodeCrypto().randomBytes(16), 16)}`);
}

/** Sprig uses no key derivation. It pads or cuts the password to the length of a key. */
function aesKey(password: ByteString): Buffer {
  return toBuffer(password.slice(0, 32).padEnd(32, '\0'));
}

function encryptAes(password: ByteString, plain: ByteString): string {
  const vector = nodeCrypto().randomBytes(AES_BLOCK);
  const cipher = nodeCrypto().createCipheriv('aes-256-cbc', aesKey(password), vector);
  return Buffer.concat([vector, cipher.update(toBuffer(plain)), cipher.final()]).toString('base64');
}

export function decryptAes(password: ByteString, encoded: ByteString): ByteString {
  if (encoded === '') return '';
  const data = toBuffer(decodeBase64(encoded));
  if (data.length <= AES_BLOCK || data.length % AES_BLOCK !== 0)
    throw new CallError('the input is not whole AES blocks');
  const cipher = nodeCrypto().createDecipheriv('aes-256-cbc', aesKey(password), data.subarray(0, AES_BLOCK));
  const padded = cipher.setAutoPadding(false).update(data.subarray(AES_BLOCK));
  const length = padded.length - padded.readUInt8(padded.length - 1);
  if (length < 0) throw new CallError('the padding is invalid', 'check the password');
  return fromBuffer(padded.subarray(0, length));
}

export const cryptoFunctions: FunctionTable = {
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
  sha512sum: digest('sha512'),
  adler32sum: fn(['string'], adler32),
  bcrypt: fn(['string'], (password, context) => {
    return generateText(context, { name: 'bcrypt', args: [password], fresh: () => bcrypt(password) });
  }),
  htpasswd: fn(['string', 'string'], (user, password, context) => {
    if (user.includes(':')) return `invalid username: ${user}`;
    const fresh = () => `${toText(user)}:${bcrypt(password)}`;
    return generateText(context, { name: 'htpasswd', args: [user, password], fresh });
  }),
  derivePassword: fn(['uint32', 'string', 'string', 'string', 'string'], derivePassword),
  encryptAES: fn(['string', 'string'], (password, plain, context) => {
    if (plain === '') return '';
    return generateText(context, {
      name: 'encryptAES',
      args: [password, plain],
      fresh: () => encryptAes(password, plain),
    });
  }),
  decryptAES: fn(['string', 'string'], decryptAes),
};
