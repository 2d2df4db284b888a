// The caller's loads. They are turned into integers wherever they are read, which is cheaper than keeping a copy.

#import float64
#import params
#import u64

@group(0) @binding(2) var<storage, read> loads: array<u32>;

fn loadsAreFloats() -> bool {
  return params.loadFormat == FORMAT_F32 || params.loadFormat == FORMAT_F64;
}

// An integer or a binary64. Valid loads are ordered as these bits are.
fn loadBits(item: u32) -> vec2u {
  let start = params.loadOffset + item * params.loadStride;
  switch (params.loadFormat) {
    case FORMAT_U32: { return vec2u(loads[start], 0); }
    case FORMAT_U64: { return vec2u(loads[start], loads[start + 1]); }
    case FORMAT_F32: { return withoutNegativeZero(widenFloat32(loads[start])); }
    case FORMAT_F64: { return withoutNegativeZero(vec2u(loads[start], loads[start + 1])); }
    default: { return vec2u(1, 0); }
  }
}

fn loadMagnitude(bits: vec2u) -> Magnitude {
  if (loadsAreFloats()) {
    return magnitudeOf(bits);
  }
  return Magnitude(bits, 0);
}

// round-half-even(load * 2^loadScale), and at least 1 if the load is positive.
fn integerLoad(item: u32) -> vec2u {
  let load = loadMagnitude(loadBits(item));
  let shift = load.exponent + params.loadScale;
  if (shift >= 0 || isZero64(load.significand)) {
    return shiftLeft64(load.significand, u32(shift));
  }
  let halfBit = u32(-shift) - 1;
  let halves = shiftRight64(load.significand, halfBit);
  let aboveHalf = any(shiftLeft64(halves, halfBit) != load.significand);
  let down = shiftRight64(halves, 1);
  let roundsUp = halves.x & (down.x | u32(aboveHalf)) & 1;
  return max64(add64(down, vec2u(roundsUp, 0)), vec2u(1, 0));
}
