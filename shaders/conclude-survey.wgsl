// Works out the frame, the loads' scale and the status from the survey, as the host would, so that no wait is needed.

#import float64
#import request
#import u64

@group(0) @binding(0) var<storage, read_write> params: Params;
@group(0) @binding(11) var<storage, read> survey: Survey;
@group(0) @binding(12) var<storage, read_write> status: Status;

const LEAST_EXPONENT = -1074;

// The least exponent at which the cells from `low` to `high` fit in axisBits. It starts with cells larger than both
// ends and halves them. A halving adds at most one bit to the span, so the span stays exact modulo 2^32, and one turn
// of the loop can make as many halvings as there are bits to spare.
fn leastExponent(low: vec2u, high: vec2u) -> i32 {
  if (all(low == high)) {
    return LEAST_EXPONENT;
  }
  var exponent = max(magnitudeOf(low).exponent, magnitudeOf(high).exponent) + 53;
  while (exponent > LEAST_EXPONENT) {
    let spanBits = 32 - countLeadingZeros(wrappedCell(high, exponent - 1) - wrappedCell(low, exponent - 1));
    if (spanBits > params.axisBits) {
      break;
    }
    exponent = max(exponent - 1 - i32(params.axisBits - spanBits), LEAST_EXPONENT);
  }
  return exponent;
}

@compute @workgroup_size(1)
fn concludeSurvey() {
  if (request.inferFrame != 0) {
    params.exponent = LEAST_EXPONENT;
    for (var axis = 0u; axis < params.dimensions; axis++) {
      let least = ~survey.notLeast[axis];
      params.exponent = max(params.exponent, leastExponent(fromOrdered(least), fromOrdered(survey.greatest[axis])));
      // Nothing lies outside this frame, so no coordinate needs clamping into the last cell.
      params.edges[axis] = vec4u(least, ~vec2u());
    }
  }
  if (survey.inexact != 0) {
    let largest = magnitudeOf(survey.largestLoad);
    let countBits = bitLength64(vec2u(params.count - 1, 0));
    params.loadScale = 63 - i32(countBits + bitLength64(largest.significand)) - largest.exponent;
  }

  var verdict: Status;
  verdict.strategy = request.strategy;
  if (params.isCountTooLarge != 0) {
    verdict.error = ERROR_LIMIT_EXCEEDED;
  } else if (survey.notBadPosition != 0) {
    verdict.error = ERROR_INVALID_POSITION;
    verdict.index = ~survey.notBadPosition;
  } else if (survey.notBadLoad != 0) {
    verdict.error = ERROR_INVALID_LOAD;
    verdict.index = ~survey.notBadLoad;
  } else if (survey.inexact != 0 && params.loadFormat == FORMAT_U64) {
    verdict.error = ERROR_LOAD_OVERFLOW;
  } else {
    verdict.loadScale = params.loadScale;
  }
  status = verdict;
}
