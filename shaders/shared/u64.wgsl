// Unsigned 64-bit integers as vec2u(low, high), which is how a BigUint64Array lies in memory.

fn add64(a: vec2u, b: vec2u) -> vec2u {
  let sum = a + b;
  return vec2u(sum.x, sum.y + u32(sum.x < a.x));
}

fn subtract64(a: vec2u, b: vec2u) -> vec2u {
  return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

// Modulo 2^64. WGSL gives only the low word of a product, so the high word is built from 16-bit halves.
fn multiply64(a: vec2u, b: u32) -> vec2u {
  let aHalves = vec2u(a.x & 0xffff, a.x >> 16);
  let bHalves = vec2u(b & 0xffff, b >> 16);
  let middle = aHalves.y * bHalves.x + ((aHalves.x * bHalves.x) >> 16);
  let carried = (aHalves.x * bHalves.y + (middle & 0xffff)) >> 16;
  return vec2u(a.x * b, a.y * b + aHalves.y * bHalves.y + (middle >> 16) + carried);
}

fn less64(a: vec2u, b: vec2u) -> bool {
  return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

fn max64(a: vec2u, b: vec2u) -> vec2u {
  return select(a, b, less64(a, b));
}

fn isZero64(a: vec2u) -> bool {
  return (a.x | a.y) == 0;
}

// WGSL takes a shift count modulo 32. These two take any count, and give 0 from 64 up.
fn shiftLeft64(a: vec2u, bits: u32) -> vec2u {
  let within = bits & 31;
  let moved = vec2u(a.x << within, (a.y << within) | ((a.x >> 1) >> (31 - within)));
  return select(select(moved, vec2u(0, moved.x), bits >= 32), vec2u(), bits >= 64);
}

fn shiftRight64(a: vec2u, bits: u32) -> vec2u {
  let within = bits & 31;
  let moved = vec2u((a.x >> within) | ((a.y << 1) << (31 - within)), a.y >> within);
  return select(select(moved, vec2u(moved.y, 0), bits >= 32), vec2u(), bits >= 64);
}

fn bitLength64(a: vec2u) -> u32 {
  return select(64 - countLeadingZeros(a.y), 32 - countLeadingZeros(a.x), a.y == 0);
}

// Curve order: by key, and equal keys in input order.
fn precedes(key: vec2u, item: u32, otherKey: vec2u, otherItem: u32) -> bool {
  return select(less64(key, otherKey), item < otherItem, all(key == otherKey));
}
