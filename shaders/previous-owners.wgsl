// What the host must know of the caller's previous owners: the first bad one, and those of a sample.

#import params
#import previous
#import request
#import threads

// For each item, its number in the sample from 1 up, or 0.
@group(0) @binding(10) var<storage, read> assigned: array<i32>;
@group(0) @binding(11) var<storage, read_write> answers: array<atomic<u32>>;

var<workgroup> notFirstBad: atomic<u32>;

// The first answer is the complement of the first bad item, or 0.
@compute @workgroup_size(THREADS)
fn findBadOwner(thread: Thread) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let owner = previousOwner(item);
    if (owner < -1 || owner >= i32(request.parts)) {
      atomicMax(&notFirstBad, ~item);
      break;
    }
  }
  workgroupBarrier();
  if (thread.local == 0) {
    atomicMax(&answers[0], atomicLoad(&notFirstBad));
  }
}

// The second answer is that item's owner.
@compute @workgroup_size(1)
fn fetchBadOwner() {
  let notItem = atomicLoad(&answers[0]);
  if (notItem != 0) {
    atomicStore(&answers[1], u32(previousOwner(~notItem)));
  }
}

// The answers after those two.
@compute @workgroup_size(THREADS)
fn ownersOfMarked(thread: Thread) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    if (assigned[item] > 0) {
      atomicStore(&answers[assigned[item] + 1], u32(previousOwner(item) + 1));
    }
  }
}
