import { nodeNet } from './libraries.js';

/** Four bytes for IPv4, also where it is written as IPv6, and otherwise sixteen. */
export function parseAddress(text: string): Buffer | undefined {
  const family = text.includes('%') ? 0 : nodeNet().isIP(text);
  if (family === 0) return undefined;
  if (family === 4) return Buffer.from(text.split('.').map(Number));
  const [head = '', tail = ''] = text.split('::').map((half) => half.split(':').map(groupToHex).join(''));
  const digits = head + tail.padStart(32 - head.length, '0');
  return Buffer.from(digits.replace(/^0{20}ffff/i, ''), 'hex');
}

function groupToHex(group: string): string {
  if (group.includes('.')) return parseAddress(group)?.toString('hex') ?? '';
  return group === '' ? '' : group.padStart(4, '0');
}
