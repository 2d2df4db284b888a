// Finds the box that holds the bulk of the items, if a few lie far from it. One workgroup has a thread for each sampled
// item. The twin of src/space/strays.ts, which explains the steps.

#import float64
#import frame
#import params
#import periodic
#import places
#import u64

@group(0) @binding(10) var<storage, read> survey: Survey;
// For each axis, the min (xy) and the max (zw) as ordered integers; all zeros if there are no strays.
@group(0) @binding(11) var<storage, read_write> reach: array<vec4u, 3>;

// Ordered integers, or the cells of those.
alias Point = array<vec2u, 3>;

var<workgroup> points: array<Point, THREADS>;
var<workgroup> cells: array<Point, THREADS>;
var<workgroup> isDistinct: array<bool, THREADS>;
var<workgroup> counter: atomic<u32>;
var<workgroup> counted: u32;
var<workgroup> coreMin: Point;
var<workgroup> coreMax: Point;

// The twin of `surveyedIndices`.
fn sampledItem(slot: u32, size: u32) -> u32 {
  let slots = vec2u(slot, slot + 1);
  let ends = slots * (params.count / size) + slots * (params.count % size) / size;
  let hash = slot * 0x2c1b3c6d;
  return ends.x + (((hash ^ (hash >> 12)) * 0x297a2d39) >> 4) % (ends.y - ends.x);
}

// How many threads pass. It is also a barrier.
fn countThreads(local: u32, passes: bool) -> u32 {
  atomicAdd(&counter, u32(passes));
  workgroupBarrier();
  if (local == 0) {
    counted = atomicExchange(&counter, 0);
  }
  return workgroupUniformLoad(&counted);
}

// The same for two coordinates just if they are in one cell: the bits that are worth a cell or more. A negative one is
// first moved a step toward 0, since a cell has its lower face and not its upper.
fn cellName(ordered: vec2u, exponent: i32) -> vec2u {
  let bits = fromOrdered(ordered);
  let size = subtract64(vec2u(bits.x, bits.y & ~SIGN), vec2u(bits.y >> 31, 0));
  let dropped = u32(max(exponent - magnitudeOf(size).exponent, 0));
  let kept = select(shiftLeft64(shiftRight64(size, dropped), dropped), vec2u(), dropped > 52);
  return vec2u(kept.x, kept.y | (bits.y & SIGN));
}

fn areEqual(a: Point, b: Point) -> bool {
  return all((a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2]));
}

// How many distinct positions share a cell. It also finds which are distinct: the first of each set of equals.
fn countCellmates(local: u32, size: u32, exponent: i32) -> u32 {
  let point = points[local];
  let cell = Point(cellName(point[0], exponent), cellName(point[1], exponent), cellName(point[2], exponent));
  cells[local] = cell;
  workgroupBarrier();
  var isFirst = local < size;
  var isMerged = false;
  for (var other = 0u; other < size; other++) {
    if (areEqual(cell, cells[other])) {
      let isSame = areEqual(point, points[other]);
      isFirst &= !isSame || other >= local;
      isMerged |= !isSame;
    }
  }
  isDistinct[local] = isFirst;
  return countThreads(local, isFirst && isMerged);
}

fn countMerged(local: u32, size: u32, exponent: i32) -> u32 {
  let merged = countCellmates(local, size, exponent);
  let widening = (firstLeadingBit(i32(params.count)) - i32(WIDENING_BITS)) / i32(params.dimensions);
  if (merged > 0 || widening <= 0) {
    return merged;
  }
  return select(0u, 2u, countCellmates(local, size, exponent + widening) >= LEAST_CROWDED);
}

// On each axis, this thread's place among the distinct positions.
fn ranksOf(local: u32, size: u32) -> vec3u {
  var ranks = vec3u();
  for (var other = 0u; other < size; other++) {
    for (var axis = 0; axis < 3; axis++) {
      ranks[axis] += u32(isDistinct[other] && precedes(points[other][axis], other, points[local][axis], local));
    }
  }
  return ranks;
}

fn moveBy(face: vec2u, steps: i32, step: i32) -> vec2u {
  let moved = i32(wrappedCell(fromOrdered(face), step)) + steps;
  return toOrdered(floatOfTicks(vec2u(u32(moved), u32(moved >> 31)), step));
}

@compute @workgroup_size(THREADS)
fn findReach(@builtin(local_invocation_index) local: u32) {
  let size = min(params.count, THREADS);
  for (var axis = 0u; axis < 3; axis++) {
    var bits = vec2u();
    if (local < size && axis < params.dimensions) {
      bits = withoutNegativeZero(placeAt(sampledItem(local, size), axis));
    }
    points[local][axis] = toOrdered(bits);
  }
  if (local == 0) {
    reach = array<vec4u, 3>();
  }
  let wholeExponent = exponentAround(leastOf(survey), survey.greatest, params.dimensions, params.axisBits);
  var leastCost = countMerged(local, size, wholeExponent);
  if (leastCost == 0) {
    return;
  }

  let distinct = countThreads(local, isDistinct[local]);
  let ranks = ranksOf(local, size);
  let quarter = (distinct + 1) / 4;
  for (var most = 0u; most == 0 || most < 2 * quarter; most = max(2 * most, 1)) {
    let trim = min(most, quarter);
    for (var axis = 0; axis < 3; axis++) {
      if (isDistinct[local] && ranks[axis] == trim) {
        coreMin[axis] = points[local][axis];
      }
      if (isDistinct[local] && ranks[axis] == distinct - 1 - trim) {
        coreMax[axis] = points[local][axis];
      }
    }
    workgroupBarrier();
    let exponent = exponentAround(coreMin, coreMax, params.dimensions, params.axisBits);
    var step = exponent + i32(params.axisBits + REACH_BITS);
    for (var axis = 0u; axis < params.dimensions; axis++) {
      let spacing = max(magnitudeOf(fromOrdered(coreMin[axis])).exponent, magnitudeOf(fromOrdered(coreMax[axis])).exponent);
      step = max(step, spacing + i32(STEP_ULP_BITS));
    }
    var box = array<vec4u, 3>();
    var isStray = false;
    for (var axis = 0u; axis < params.dimensions; axis++) {
      box[axis] = vec4u(moveBy(coreMin[axis], -1, step), moveBy(coreMax[axis], 2, step));
      isStray |= less64(points[local][axis], box[axis].xy) || !less64(points[local][axis], box[axis].zw);
    }
    let strays = countThreads(local, isDistinct[local] && isStray);
    let cost = strays + 2 * (max(strays, FEW_STRAYS) - FEW_STRAYS) + countMerged(local, size, exponent);
    let isFiner = step <= i32(GREATEST_STEP) && exponent + i32(LEAST_BITS_GAINED) <= wholeExponent;
    if (isFiner && strays <= quarter && cost < leastCost) {
      leastCost = cost;
      if (local == 0) {
        reach = box;
      }
    }
  }
}
