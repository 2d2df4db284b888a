// Unsigned 128-bit integers as vec4u, lowest word first: just enough to round as binary64 does. Speed hardly matters,
// since these run once a cut.

#import threads
#import u64

fn add128(a: vec4u, b: vec4u) -> vec4u {
  let low = add64(a.xy, b.xy);
  return vec4u(low, add64(add64(a.zw, b.zw), vec2u(u32(less64(low, a.xy)), 0)));
}

fn subtract128(a: vec4u, b: vec4u) -> vec4u {
  return ~add128(~a, b);
}

fn less128(a: vec4u, b: vec4u) -> bool {
  return select(less64(a.zw, b.zw), less64(a.xy, b.xy), all(a.zw == b.zw));
}

// A count that would be negative wraps to a huge one, for which the 64-bit shifts give 0.
fn shiftLeft128(a: vec4u, bits: u32) -> vec4u {
  let high = shiftLeft64(a.zw, bits) | shiftRight64(a.xy, 64 - bits) | shiftLeft64(a.xy, bits - 64);
  return vec4u(shiftLeft64(a.xy, bits), high);
}

fn shiftRight128(a: vec4u, bits: u32) -> vec4u {
  let low = shiftRight64(a.xy, bits) | shiftLeft64(a.zw, 64 - bits) | shiftRight64(a.zw, bits - 64);
  return vec4u(low, shiftRight64(a.zw, bits));
}

fn bitLength128(a: vec4u) -> u32 {
  return select(64 + bitLength64(a.zw), bitLength64(a.xy), isZero64(a.zw));
}

fn multiply128(a: vec4u, b: vec2u) -> vec4u {
  var product = vec4u();
  var addend = a;
  for (var rest = b; !isZero64(rest); rest = shiftRight64(rest, 1)) {
    product = add128(product, addend * (rest.x & 1));
    addend = add128(addend, addend);
  }
  return product;
}

// Rounded down. The divisor is under 2^24.
fn divide128(a: vec4u, divisor: u32) -> vec4u {
  var quotient = vec4u();
  var remainder = 0u;
  for (var byte = divideUp(bitLength128(a), 8); byte > 0; byte--) {
    remainder = (remainder << 8) | (shiftRight128(a, 8 * byte - 8).x & 0xff);
    quotient = shiftLeft128(quotient, 8);
    quotient.x |= remainder / divisor;
    remainder %= divisor;
  }
  return quotient;
}

const ONE = vec4u(1, 0, 0, 0);

// How many low bits a binary64 cannot hold.
fn excessBits(a: vec4u) -> u32 {
  return max(bitLength128(a), 53) - 53;
}

// ceil(a / 2^bits), for a positive a.
fn shiftRightUp128(a: vec4u, bits: u32) -> vec4u {
  return add128(shiftRight128(subtract128(a, ONE), bits), ONE);
}

// The nearest binary64, with ties to even.
fn nearestDouble(a: vec4u) -> vec4u {
  let excess = excessBits(a);
  let odd = shiftRight128(a, excess) & ONE;
  let nudged = add128(add128(a, odd), subtract128(shiftLeft128(ONE, excess - 1), ONE));
  return select(shiftLeft128(shiftRight128(nudged, excess), excess), a, excess == 0);
}
