// The few DER forms that an X.509 certificate is made of.

export function derValue(tag: number, ...parts: Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const digits =
    length > 0xffff ? [length >> 16, length >> 8, length] : length > 0xff ? [length >> 8, length] : [length];
  return Buffer.concat([Buffer.from(length < 0x80 ? [tag, length] : [tag, 0x80 | digits.length, ...digits]), content]);
}

export const derSequence = (...parts: Uint8Array[]): Buffer => derValue(0x30, ...parts);
export const derSet = (...parts: Uint8Array[]): Buffer => derValue(0x31, ...parts);
export const derOctets = (bytes: Uint8Array): Buffer => derValue(0x04, bytes);
export const derBits = (bytes: Uint8Array, unused = 0): Buffer => derValue(0x03, Buffer.from([unused]), bytes);
export const derTrue: Buffer = derValue(0x01, Buffer.from([0xff]));

/** A non-negative integer, from its big-endian bytes. */
export function derInteger(bytes: Uint8Array): Buffer {
  const start = bytes.findIndex((byte) => byte !== 0);
  const digits = start < 0 ? Buffer.from([0]) : bytes.subarray(start);
  return derValue(0x02, Buffer.from((digits[0] ?? 0) & 0x80 ? [0] : []), digits);
}

export function derOid(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split('.').map(Number);
  const bytes = [first * 40 + second, ...rest].flatMap((arc) => {
    const digits = [arc & 0x7f];
    for (let high = arc >> 7; high > 0; high >>= 7) digits.unshift(0x80 | (high & 0x7f));
    return digits;
  });
  return derValue(0x06, Buffer.from(bytes));
}

/** X.509 wants two-digit years up to 2049, and four-digit ones after. */
export function derTime(time: Date): Buffer {
  const digits = time.toISOString().replace(/[-:T]|\.\d+/g, '');
  return time.getUTCFullYear() < 2050
    ? derValue(0x17, Buffer.from(digits.slice(2)))
    : derValue(0x18, Buffer.from(digits));
}

export function derExtension(oid: string, value: Buffer, isCritical = false): Buffer {
  return derSequence(derOid(oid), ...(isCritical ? [derTrue] : []), derOctets(value));
}

export function toPem(label: string, der: Uint8Array): string {
  const lines = Buffer.from(der)
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

/** Where the content of the value at the start of `der` begins and ends. */
function derBounds(der: Buffer): [number, number] {
  const first = der.readUInt8(1);
  if (first < 0x80) return [2, 2 + first];
  const start = 2 + (first & 0x7f);
  return [start, start + der.readUIntBE(2, first & 0x7f)];
}

/**
 * The content of a value, without its tag and length. It is empty if the value is missing. The input is not validated,
 * so it must be DER that Node has written or checked.
 */
export function derContent(der: Buffer | undefined): Buffer {
  return der ? der.subarray(...derBounds(der)) : Buffer.alloc(0);
}

/** The values inside a sequence, each with its tag and length. */
export function derParts(der: Buffer | undefined): Buffer[] {
  const parts: Buffer[] = [];
  for (let rest = derContent(der); rest.length > 0; ) {
    const [, end] = derBounds(rest);
    parts.push(rest.subarray(0, end));
    rest = rest.subarray(end);
  }
  return parts;
}
