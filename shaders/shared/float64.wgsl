// Floats as the bits of a binary64. GPUs may round and flush floats as they like, so none is ever computed with.

#import u64

const SIGN = 0x80000000u;

// significand * 2^exponent.
struct Magnitude {
  significand: vec2u,
  exponent: i32,
}

fn widenFloat32(bits: u32) -> vec2u {
  var biased = (bits >> 23) & 0xff;
  var fraction = bits & 0x7fffff;
  if (biased == 0xff) {
    biased = 0x7ff;
  } else if (biased != 0) {
    biased += 896;
  } else if (fraction != 0) {
    let shift = countLeadingZeros(fraction) - 8;
    fraction = (fraction << shift) & 0x7fffff;
    biased = 897 - shift;
  }
  return vec2u(fraction << 29, (bits & SIGN) | (biased << 20) | (fraction >> 3));
}

fn isFiniteFloat(bits: vec2u) -> bool {
  return (bits.y & 0x7ff00000) != 0x7ff00000;
}

fn withoutNegativeZero(bits: vec2u) -> vec2u {
  return select(bits, vec2u(), all(bits == vec2u(0, SIGN)));
}

fn magnitudeOf(bits: vec2u) -> Magnitude {
  let biased = (bits.y >> 20) & 0x7ff;
  return Magnitude(vec2u(bits.x, (bits.y & 0xfffff) | (min(biased, 1) << 20)), i32(max(biased, 1)) - 1075);
}

// An integer that is ordered as the floats are, with -0 just under 0, and back.
fn toOrdered(bits: vec2u) -> vec2u {
  return select(vec2u(bits.x, bits.y | SIGN), ~bits, bits.y >= SIGN);
}

fn fromOrdered(ordered: vec2u) -> vec2u {
  return select(~ordered, vec2u(ordered.x, ordered.y ^ SIGN), ordered.y >= SIGN);
}

// floor(value / 2^exponent) modulo 2^32. The difference of two is exact where it is known to be small, however many
// bits they have themselves.
fn wrappedCell(bits: vec2u, exponent: i32) -> u32 {
  let value = magnitudeOf(bits);
  let dropped = u32(max(exponent - value.exponent, 0));
  let kept = shiftRight64(value.significand, dropped);
  let whole = shiftLeft64(kept, u32(max(value.exponent - exponent, 0))).x;
  let inexact = any(shiftLeft64(kept, dropped) != value.significand);
  return select(whole, 0 - whole - u32(inexact), bits.y >= SIGN);
}
