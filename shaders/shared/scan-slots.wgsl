// The workgroup memory of a prefix sum across one workgroup, and serial passes over a run of it.

var<workgroup> slots: array<vec4u, THREADS + THREADS / 8>;
var<workgroup> groupTotal: vec4u;

// The gaps keep threads that walk neighbouring runs of slots in different memory banks.
fn slotOf(index: u32) -> u32 {
  return index + index / 8;
}

fn sumSlots(begin: u32, end: u32) -> vec4u {
  var sum = vec4u();
  for (var index = begin; index < end; index++) {
    sum += slots[slotOf(index)];
  }
  return sum;
}

fn scanSlots(begin: u32, end: u32, before: vec4u) {
  var sum = before;
  for (var index = begin; index < end; index++) {
    let value = slots[slotOf(index)];
    slots[slotOf(index)] = sum;
    sum += value;
  }
  if (begin < end && end == THREADS) {
    groupTotal = sum;
  }
}
