import { parseAddress } from '../../gotemplate/sprig/ip-address.js';
import { HclError } from '../errors.js';
import { asBigInteger, asInteger, asString } from '../values/convert.js';
import type { Value } from '../values/value.js';
import { type Functions, fn, stringList, variadic } from './define.js';

interface Network {
  first: bigint;
  prefix: number;
  /** 32 for IPv4 and 128 for IPv6. */
  bits: number;
}

const MAX_NEW_BITS = 32;

export const networkFunctions: Functions = {
  cidrhost: fn([asNetwork, asBigInteger], (network, number) => {
    const host = number < 0n ? sizeOf(network) + number : number;
    if (host < 0n || host >= sizeOf(network)) throw noRoom('host');
    return addressText(network.first + host, network.bits);
  }),
  cidrnetmask: fn([asNetwork], (network) => addressText((1n << BigInt(network.bits)) - sizeOf(network), network.bits)),
  cidrsubnet: fn([asNetwork, asInteger, asBigInteger], (network, newBits, number) =>
    subnetText(network, newBits, number * sizeOf(narrowed(network, newBits))),
  ),
  cidrsubnets: variadic([asNetwork], { rest: asInteger }, (lengths, network) => {
    let used = 0n;
    const subnets = lengths.map((newBits) => {
      if (newBits < 1) throw new HclError('a subnet must add at least one bit', 'give 1 or more');
      const size = sizeOf(narrowed(network, newBits));
      const start = ((used + size - 1n) / size) * size;
      used = start + size;
      return subnetText(network, newBits, start);
    });
    return stringList(subnets);
  }),
};

function asNetwork(value: Value): Network {
  const [, address = '', length] = /^([^/]+)\/(\d+)$/.exec(asString(value)) ?? [];
  const bytes = parseAddress(address);
  const bits = (bytes?.length ?? 0) * 8;
  // An IPv4 address that is written as IPv6 has 96 more bits before it.
  const prefix = Number(length) - (bits === 32 && address.includes(':') ? 96 : 0);
  if (!bytes || prefix < 0 || prefix > bits) throw new HclError('this is not a network', 'write it as in 10.0.0.0/16');
  const hostBits = BigInt(bits - prefix);
  return { first: (BigInt(`0x${bytes.toString('hex')}`) >> hostBits) << hostBits, prefix, bits };
}

function sizeOf({ prefix, bits }: Network): bigint {
  return 1n << BigInt(bits - prefix);
}

function narrowed(network: Network, newBits: number): Network {
  const most = Math.min(MAX_NEW_BITS, network.bits - network.prefix);
  if (newBits >= 0 && newBits <= most) return { ...network, prefix: network.prefix + newBits };
  throw new HclError(`this prefix can grow by at most ${most} bits`, 'add fewer bits, or use a larger network');
}

function subnetText(network: Network, newBits: number, start: bigint): string {
  if (start < 0n || start >= sizeOf(network)) throw noRoom('subnet');
  return `${addressText(network.first + start, network.bits)}/${network.prefix + newBits}`;
}

function noRoom(what: string): HclError {
  return new HclError(`the network has no room for this ${what}`, 'ask for less, or use a larger network');
}

function addressText(address: bigint, bits: number): string {
  const digits = address.toString(16).padStart(bits / 4, '0');
  if (bits === 32) return Buffer.from(digits, 'hex').join('.');
  // A URL shortens an IPv6 address by the same rules as Go.
  return new URL(`http://[${digits.match(/.{4}/g)?.join(':')}]`).hostname.slice(1, -1);
}
