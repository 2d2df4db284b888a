// Splits clumps of items and measures them. src/core/ghost-kernels.ts describes boxes and splits.

#import lattice
#import params
#import threads

struct ClumpBox {
  low: array<atomic<i32>, 3>,
  itemCount: atomic<u32>,
  // The high corner, and then the largest radius.
  high: array<atomic<i32>, 4>,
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

// Few points extend their box, and a load is cheaper than a write that many threads contend for.
fn addToBox(box: u32, point: vec4i) {
  atomicAdd(&clumpBoxes[box].itemCount, 1);
  for (var lane = 0; lane < 4; lane++) {
    if (lane < 3 && point[lane] < atomicLoad(&clumpBoxes[box].low[lane])) {
      atomicMin(&clumpBoxes[box].low[lane], point[lane]);
    }
    if (point[lane] > atomicLoad(&clumpBoxes[box].high[lane])) {
      atomicMax(&clumpBoxes[box].high[lane], point[lane]);
    }
  }
}

@compute @workgroup_size(THREADS)
fn clearBoxes(thread: Thread) {
  for (var box = firstIndex(thread); box < arrayLength(&clumpBoxes); box += indexStep(thread)) {
    for (var axis = 0; axis < 3; axis++) {
      atomicStore(&clumpBoxes[box].low[axis], GREATEST);
      atomicStore(&clumpBoxes[box].high[axis], -GREATEST);
    }
    atomicStore(&clumpBoxes[box].itemCount, 0);
    atomicStore(&clumpBoxes[box].high[3], 0);
  }
}

@compute @workgroup_size(THREADS)
fn measureClumps(thread: Thread) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    addToBox(clumps[item], pointOf(item));
  }
}

@compute @workgroup_size(THREADS)
fn splitClumps(thread: Thread) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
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
}
