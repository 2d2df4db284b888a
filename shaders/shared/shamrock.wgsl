// Shamrock's binary64 arithmetic, exactly, in integers.

#import u128
#import u64

// The least prefix P whose part, trunc(double(P) / (double(last) / parts)), is at least `part`.
// Needs last > 0 and 0 < part < parts.
fn threshold(last: vec2u, parts: u32, part: u32) -> vec2u {
  let dividend = nearestDouble(vec4u(last, 0, 0));
  let scale = 126 - bitLength128(dividend);
  // Truncating the quotient cannot fake a tie in the rounding: 50 bits are kept past the significand, and a division
  // by at most 2^21 that leaves a remainder never gives 22 zero bits in a row.
  let scaledStep = nearestDouble(divide128(shiftLeft128(dividend, scale), parts));
  // The step is significand * 2^(excess - scale).
  let excess = excessBits(scaledStep);
  let significand = shiftRight128(scaledStep, excess);

  // A quotient rounds to `part` from half a gap below it, that is from part - 2^-gapBits. A part has at most
  // 21 bits, so its significand is even and a tie rounds to it.
  let gapBits = 54 - bitLength64(vec2u(part - 1, 0));
  let product = subtract128(shiftLeft128(multiply128(significand, vec2u(part, 0)), gapBits), significand);
  let least = shiftRightUp128(product, gapBits + scale - excess);

  // The least integer that converts to a double of at least `least` is just past the middle of the two doubles around
  // that bound, or is the middle itself if the tie goes up.
  let under = subtract128(least, ONE);
  let dropped = excessBits(under);
  if (dropped == 0) {
    return least.xy;
  }
  let below = shiftRight128(under, dropped);
  let middle = shiftLeft128(shiftLeft128(below, 1) | ONE, dropped - 1);
  return add64(middle.xy, vec2u(1 - (below.x & 1), 0));
}

// double(roundRobin) * 0.95 < double(sweep), for the loads of the two busiest parts.
fn prefersRoundRobin(roundRobin: vec2u, sweep: vec2u) -> bool {
  // 0.95 * 2^53.
  const FAVOUR = vec2u(0x66666666, 0x1e6666);
  let favoured = nearestDouble(multiply128(nearestDouble(vec4u(roundRobin, 0, 0)), FAVOUR));
  return less128(favoured, shiftLeft128(nearestDouble(vec4u(sweep, 0, 0)), 53));
}
