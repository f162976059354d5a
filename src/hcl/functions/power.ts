// JavaScript's results can differ from Go's in the last digit, which shows when a number is put into a string.

/** Go multiplies out the whole part of a power, and rounds at each step. */
export function goPow(base: number, power: number): number {
  if (Math.abs(power) === 0.5) return power < 0 ? 1 / Math.sqrt(base) : Math.sqrt(base);
  const exact = base ** power;
  const isOrdinary = Math.abs(exact) > 1e-300 && Math.abs(exact) < 1e300 && Number.isFinite(power);
  if (!isOrdinary) return exact;

  const size = Math.abs(power);
  const whole = size % 1 > 0.5 ? Math.ceil(size) : Math.floor(size);
  let result = size === whole ? 1 : Math.exp((size - whole) * Math.log(base));
  for (let [rest, square] = [whole, base]; rest > 0; rest = Math.floor(rest / 2), square *= square) {
    if (rest % 2 === 1) result *= square;
  }
  return power < 0 ? 1 / result : result;
}
