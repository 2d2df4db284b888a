// One pass over the input: its box, its largest load, its exact total if it has one, and its first bad values.

#import float64
#import loads
#import merge-tree
#import params
#import places
#import threads
#import u64

// An entry a workgroup. `mergeSurveys` leaves the whole in the first.
@group(0) @binding(10) var<storage, read_write> survey: array<Survey>;
// For `surveyWithin`. On each axis, the min (xy) and the max (zw) as ordered integers; all zeros for no pass.
@group(0) @binding(11) var<storage, read> reach: array<vec4u, 3>;

var<workgroup> handedDown: array<Survey, THREADS / 2>;

fn merge(a: Survey, b: Survey) -> Survey {
  var both: Survey;
  for (var axis = 0; axis < 3; axis++) {
    both.notLeast[axis] = max64(a.notLeast[axis], b.notLeast[axis]);
    both.greatest[axis] = max64(a.greatest[axis], b.greatest[axis]);
  }
  both.largestLoad = max64(a.largestLoad, b.largestLoad);
  both.total = add64(a.total, b.total);
  both.inexact = a.inexact | b.inexact | u32(less64(both.total, a.total));
  both.notBadPosition = max(a.notBadPosition, b.notBadPosition);
  both.notBadLoad = max(a.notBadLoad, b.notBadLoad);
  return both;
}

fn storeMerged(entry: u32, local: u32, busy: u32, own: Survey) {
  var merged = own;
  for (var width = firstWidth(busy); width > 0; width /= 2) {
    if (handsDown(local, width)) {
      handedDown[handOverSlot(local)] = merged;
    }
    workgroupBarrier();
    if (local < width) {
      merged = merge(merged, handedDown[handOverSlot(local + width)]);
    }
  }
  if (local == 0) {
    survey[entry] = merged;
  }
}

fn surveyOne(item: u32) -> Survey {
  var one: Survey;
  for (var axis = 0u; axis < 3; axis++) {
    if (axis < params.dimensions) {
      let bits = placeAt(item, axis);
      one.greatest[axis] = toOrdered(bits);
      one.notLeast[axis] = ~toOrdered(bits);
      one.notBadPosition |= select(~item, 0, isFiniteFloat(bits));
    }
  }
  let bits = loadBits(item);
  one.largestLoad = bits;
  one.total = bits;
  if (loadsAreFloats()) {
    let load = magnitudeOf(bits);
    let up = u32(max(load.exponent, 0));
    let down = u32(max(-load.exponent, 0));
    one.total = shiftLeft64(shiftRight64(load.significand, down), up);
    one.inexact = u32(any(shiftLeft64(shiftRight64(one.total, up), down) != load.significand));
    one.notBadLoad = select(~item, 0, isFiniteFloat(bits) && bits.y < SIGN);
  }
  return one;
}

@compute @workgroup_size(THREADS)
fn surveyItems(thread: Thread) {
  var merged = Survey();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    merged = merge(merged, surveyOne(item));
  }
  storeMerged(thread.group.x, thread.local, params.count, merged);
}

// The same for the items within reach.
@compute @workgroup_size(THREADS)
fn surveyWithin(thread: Thread) {
  if (all(reach[0] == vec4u())) {
    return;
  }
  var merged = Survey();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    var isWithin = true;
    for (var axis = 0u; axis < params.dimensions; axis++) {
      let coordinate = toOrdered(withoutNegativeZero(placeAt(item, axis)));
      isWithin &= !less64(coordinate, reach[axis].xy) && less64(coordinate, reach[axis].zw);
    }
    if (isWithin) {
      merged = merge(merged, surveyOne(item));
    }
  }
  storeMerged(thread.group.x, thread.local, params.count, merged);
}

// One workgroup.
@compute @workgroup_size(THREADS)
fn mergeSurveys(@builtin(local_invocation_index) local: u32) {
  var merged = Survey();
  for (var entry = local; entry < params.itemGroups; entry += THREADS) {
    merged = merge(merged, survey[entry]);
  }
  storeMerged(0, local, params.itemGroups, merged);
}
