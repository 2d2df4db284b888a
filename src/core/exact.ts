// Exact arithmetic on doubles, for the few values a call (bounds, shares) that decide owners.

const bits = new DataView(new ArrayBuffer(8));

/** A finite double as significand * 2^exponent, with exponent >= -1074. */
export function decompose(value: number): { significand: bigint; exponent: number } {
  bits.setFloat64(0, value);
  const biased = (bits.getUint16(0) >>> 4) & 0x7ff;
  const magnitude = (bits.getBigUint64(0) & 0xfffffffffffffn) | (biased === 0 ? 0n : 1n << 52n);
  return { significand: value < 0 ? -magnitude : magnitude, exponent: Math.max(biased, 1) - 1075 };
}

/** floor(value / 2^exponent). */
export function floorScaled(value: number, exponent: number): bigint {
  const parts = decompose(value);
  return parts.significand << BigInt(parts.exponent - exponent);
}

/** The number of binary digits in a non-negative integer; 0 for 0. */
export function bitLength(value: bigint): number {
  // A frame's numbers have a thousand bits, which take far longer to write one by one.
  const hex = value.toString(16);
  return 4 * (hex.length - 1) + 32 - Math.clz32(Number.parseInt(hex[0], 16));
}

/** 2^exponent for -1022 <= exponent <= 1023, built from bits because `**` need not be exact. */
function powerOfTwo(exponent: number): number {
  bits.setUint32(0, (exponent + 1023) << 20);
  bits.setUint32(4, 0);
  return bits.getFloat64(0);
}

/** Two doubles whose product is 2^exponent, which itself may be out of range. |exponent| <= 2044. */
export function powerOfTwoFactors(exponent: number): [number, number] {
  const half = Math.trunc(exponent / 2);
  return [powerOfTwo(half), powerOfTwo(exponent - half)];
}

export function timesPowerOfTwo(value: number, exponent: number): number {
  const [first, second] = powerOfTwoFactors(exponent);
  return value * first * second;
}
