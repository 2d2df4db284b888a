// The image of a coordinate in a periodic box, in whole ticks. The twin of src/space/periodic.ts, which explains it.

#import float64
#import params
#import u64

// value * 2^doublings modulo `modulus`, by long division. Both are at most 2^53.
fn remainder64(value: vec2u, doublings: u32, modulus: vec2u) -> vec2u {
  let excess = u32(max(i32(bitLength64(value)) - i32(bitLength64(modulus)), 0));
  // Doubling the rest does what halving the divisor would, and the last line undoes it.
  let divisor = shiftLeft64(modulus, excess);
  var rest = select(subtract64(value, divisor), value, less64(value, divisor));
  for (var step = 0u; step < excess + doublings; step++) {
    rest = add64(rest, rest);
    rest = select(subtract64(rest, divisor), rest, less64(rest, divisor));
  }
  return shiftRight64(rest, excess);
}

fn subtractModulo(a: vec2u, b: vec2u, modulus: vec2u) -> vec2u {
  return subtract64(select(a, add64(a, modulus), less64(a, b)), b);
}

// The double of value * 2^exponent, for a value in two's complement that is under 2^53 in size.
fn floatOfTicks(value: vec2u, exponent: i32) -> vec2u {
  let size = select(value, subtract64(vec2u(), value), value.y >= SIGN);
  let shift = min(53 - bitLength64(size), u32(exponent + 1074));
  // The leading 1 of a normal number carries into the exponent's field.
  let bits = add64(shiftLeft64(size, shift), vec2u(0, (u32(exponent + 1074) - shift) << 20));
  return select(vec2u(bits.x, bits.y | (value.y & SIGN)), vec2u(), isZero64(size));
}

// From the bits of a finite double to those of its image. On an open axis they are the same.
fn imageOf(bits: vec2u, axis: u32) -> vec2u {
  let ticks = params.periodTicks[axis].xy;
  if (isZero64(ticks)) {
    return bits;
  }
  let value = magnitudeOf(bits);
  let ordered = toOrdered(select(bits, vec2u(), isZero64(value.significand)));
  let faces = params.periodFaces[axis];
  if (!less64(ordered, faces.xy) && less64(ordered, faces.zw)) {
    return bits;
  }
  let tickExponent = i32(params.periodLows[axis].z);
  let dropped = u32(max(tickExponent - value.exponent, 0));
  let kept = shiftRight64(value.significand, dropped);
  let isNegative = bits.y >= SIGN;
  let roundsAway = isNegative && any(shiftLeft64(kept, dropped) != value.significand);
  let size = remainder64(add64(kept, vec2u(u32(roundsAway), 0)), u32(max(value.exponent - tickExponent, 0)), ticks);
  let steps = select(size, subtractModulo(vec2u(), size, ticks), isNegative);
  let offset = subtractModulo(steps, params.periodTicks[axis].zw, ticks);
  let image = floatOfTicks(add64(params.periodLows[axis].xy, offset), tickExponent);
  return select(image, fromOrdered(faces.xy), isZero64(offset));
}
