import type { KeyObject } from 'node:crypto';
import { derInteger, derSequence } from '../../core/formats/der.js';
import { nodeCrypto } from './libraries.js';

const PUBLIC_EXPONENT = 65537n;

/**
 * An RSA key from two random primes, as Go makes one. Node's own generator also builds auxiliary primes, which takes
 * about three times as long and would dominate the render of any chart that calls `genCA`. OpenSSL still finds and
 * tests the primes; only the arithmetic that follows from them is done here.
 */
export function newRsaKey(bits: number): KeyObject {
  for (;;) {
    const [p, q] = [newPrime(bits / 2), newPrime(bits / 2)];
    const modulus = p * q;
    const isFarApart = (p > q ? p - q : q - p) >> BigInt(bits / 2 - 100) > 0n;
    if (!isFarApart || modulus >> BigInt(bits - 1) !== 1n) continue;
    const d = euclid(PUBLIC_EXPONENT, ((p - 1n) * (q - 1n)) / euclid(p - 1n, q - 1n).divisor).inverse;
    const numbers = [0n, modulus, PUBLIC_EXPONENT, d, p, q, d % (p - 1n), d % (q - 1n), euclid(q, p).inverse];
    const der = derSequence(
      ...numbers.map((n) => derInteger(Buffer.from(n.toString(16).padStart(bits / 4, '0'), 'hex'))),
    );
    return nodeCrypto().createPrivateKey({ key: der, format: 'der', type: 'pkcs1' });
  }
}

function newPrime(bits: number): bigint {
  for (;;) {
    const prime = nodeCrypto().generatePrimeSync(bits, { bigint: true });
    if (prime % PUBLIC_EXPONENT !== 1n) return prime;
  }
}

/** The greatest common divisor and, where that is 1, the inverse of `value` modulo `modulus`. */
function euclid(value: bigint, modulus: bigint): { divisor: bigint; inverse: bigint } {
  let [divisor, remainder, inverse, next] = [modulus, value, 0n, 1n];
  while (remainder !== 0n) {
    const quotient = divisor / remainder;
    [divisor, remainder] = [remainder, divisor - quotient * remainder];
    [inverse, next] = [next, inverse - quotient * next];
  }
  return { divisor, inverse: (inverse + modulus) % modulus };
}
