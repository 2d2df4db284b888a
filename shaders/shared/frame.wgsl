// The frame around a box, as src/space/frame.ts finds it.

#import float64

const LEAST_EXPONENT = -1074;

// The least exponent at which the cells from `low` to `high` fit in axisBits. It starts with cells larger than both
// ends and halves them. A halving adds at most one bit to the span, so the span stays exact modulo 2^32, and one turn
// of the loop can make as many halvings as there are bits to spare.
fn leastExponent(low: vec2u, high: vec2u, axisBits: u32) -> i32 {
  if (all(low == high)) {
    return LEAST_EXPONENT;
  }
  var exponent = max(magnitudeOf(low).exponent, magnitudeOf(high).exponent) + 53;
  while (exponent > LEAST_EXPONENT) {
    let spanBits = 32 - countLeadingZeros(wrappedCell(high, exponent - 1) - wrappedCell(low, exponent - 1));
    if (spanBits > axisBits) {
      break;
    }
    exponent = max(exponent - 1 - i32(axisBits - spanBits), LEAST_EXPONENT);
  }
  return exponent;
}

// @param least, greatest ordered integers; the third is ignored in 2D
fn exponentAround(least: array<vec2u, 3>, greatest: array<vec2u, 3>, dimensions: u32, axisBits: u32) -> i32 {
  var exponent = LEAST_EXPONENT;
  for (var axis = 0u; axis < dimensions; axis++) {
    exponent = max(exponent, leastExponent(fromOrdered(least[axis]), fromOrdered(greatest[axis]), axisBits));
  }
  return exponent;
}

fn leastOf(all: Survey) -> array<vec2u, 3> {
  return array(~all.notLeast[0], ~all.notLeast[1], ~all.notLeast[2]);
}
