// Splits clumps of items and measures them. src/backend/ghost-kernels.ts describes boxes and splits.

#import lattice
#import params
#import threads

struct ClumpBox {
  low: array<atomic<i32>, 3>,
  itemCount: atomic<u32>,
  // The high corner, and then the largest radius.
  high: array<atomic<i32>, 4>,
  gradeSums: array<atomic<u32>, 2>,
}

struct Split {
  shifts: vec3u,
  base: i32,
  strides: vec3i,
  isSplit: u32,
}

// Each item's clump.
@group(0) @binding(10) var<storage, read_write> clumps: array<u32>;
// These two begin at the clumps `ghostParams.firstParent` and `ghostParams.firstChild`.
@group(0) @binding(11) var<storage, read> splits: array<Split>;
@group(0) @binding(12) var<storage, read_write> clumpBoxes: array<ClumpBox>;

const GREATEST = 0x7fffffff;

// A workgroup first gathers its items in boxes of its own, so that a clump's box gets one update a workgroup in place of
// one an item. A box goes to the first clump to claim it. That leaves a clump out only if there are more than THREADS,
// and its items then update it themselves, which is the less crowded the more clumps there are.
struct OwnBox {
  // The box that it stands for, counted from 1; 0 while it is free.
  claim: atomic<u32>,
  box: ClumpBox,
}

var<workgroup> ownBoxes: array<OwnBox, THREADS>;

fn clearOwnBoxes(local: u32) {
  for (var axis = 0; axis < 3; axis++) {
    atomicStore(&ownBoxes[local].box.low[axis], GREATEST);
    atomicStore(&ownBoxes[local].box.high[axis], -GREATEST);
  }
  workgroupBarrier();
}

fn extendBox(box: u32, low: vec3i, high: vec4i, itemCount: u32, gradeSums: vec2u) {
  atomicAdd(&clumpBoxes[box].itemCount, itemCount);
  for (var axis = 0; axis < 3; axis++) {
    atomicMin(&clumpBoxes[box].low[axis], low[axis]);
    atomicMax(&clumpBoxes[box].high[axis], high[axis]);
  }
  if (high.w > 0) {
    atomicMax(&clumpBoxes[box].high[3], high.w);
    atomicAdd(&clumpBoxes[box].gradeSums[0], gradeSums.x);
    atomicAdd(&clumpBoxes[box].gradeSums[1], gradeSums.y);
  }
}

fn addToBox(box: u32, point: vec4i) {
  let shift = firstLeadingBit(u32(point.w) | 8) - 3;
  let grade = 8 * shift + (u32(point.w) >> shift);
  let own = box % THREADS;
  let claim = atomicCompareExchangeWeak(&ownBoxes[own].claim, 0u, box + 1);
  if (!claim.exchanged && claim.old_value != box + 1) {
    extendBox(box, point.xyz, point, 1, vec2u(grade, grade * grade));
    return;
  }
  atomicAdd(&ownBoxes[own].box.itemCount, 1);
  for (var axis = 0; axis < 3; axis++) {
    atomicMin(&ownBoxes[own].box.low[axis], point[axis]);
    atomicMax(&ownBoxes[own].box.high[axis], point[axis]);
  }
  if (point.w > 0) {
    atomicMax(&ownBoxes[own].box.high[3], point.w);
    atomicAdd(&ownBoxes[own].box.gradeSums[0], grade);
    atomicAdd(&ownBoxes[own].box.gradeSums[1], grade * grade);
  }
}

fn handInOwnBoxes(local: u32) {
  workgroupBarrier();
  let claim = atomicLoad(&ownBoxes[local].claim);
  if (claim == 0) {
    return;
  }
  var low: vec3i;
  var high = vec4i(atomicLoad(&ownBoxes[local].box.high[3]));
  for (var axis = 0; axis < 3; axis++) {
    low[axis] = atomicLoad(&ownBoxes[local].box.low[axis]);
    high[axis] = atomicLoad(&ownBoxes[local].box.high[axis]);
  }
  let gradeSums = vec2u(atomicLoad(&ownBoxes[local].box.gradeSums[0]), atomicLoad(&ownBoxes[local].box.gradeSums[1]));
  extendBox(claim - 1, low, high, atomicLoad(&ownBoxes[local].box.itemCount), gradeSums);
}

// The boxes must hold zeros.
@compute @workgroup_size(THREADS)
fn clearBoxes(thread: Thread) {
  for (var box = firstIndex(thread); box < arrayLength(&clumpBoxes); box += indexStep(thread)) {
    for (var axis = 0; axis < 3; axis++) {
      atomicStore(&clumpBoxes[box].low[axis], GREATEST);
      atomicStore(&clumpBoxes[box].high[axis], -GREATEST);
    }
  }
}

// A workgroup takes a block of the items, since those that are close in the input are often in one clump.
@compute @workgroup_size(THREADS)
fn measureClumps(@builtin(local_invocation_index) local: u32, group: Group) {
  clearOwnBoxes(local);
  let block = blockOf(params.count, THREADS, group);
  for (var item = block.begin + local; item < block.end; item += THREADS) {
    addToBox(clumps[item], pointOf(item));
  }
  handInOwnBoxes(local);
}

@compute @workgroup_size(THREADS)
fn splitClumps(@builtin(local_invocation_index) local: u32, group: Group) {
  clearOwnBoxes(local);
  let block = blockOf(params.count, THREADS, group);
  for (var item = block.begin + local; item < block.end; item += THREADS) {
    if (clumps[item] < ghostParams.firstParent) {
      continue;
    }
    let split = splits[clumps[item] - ghostParams.firstParent];
    if (split.isSplit == 1) {
      let point = pointOf(item);
      let child = u32(split.base + dot(point.xyz >> split.shifts, split.strides));
      clumps[item] = child;
      addToBox(child - ghostParams.firstChild, point);
    }
  }
  handInOwnBoxes(local);
}
