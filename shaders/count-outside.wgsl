// For each of a few boxes, counts the items that have a coordinate under its min, or at or over its max.

#import float64
#import group-scan
#import params
#import places
#import threads
#import u64

// For each box and axis, the min (xy) and the max (zw) as ordered integers. The binding's length is the boxes' number.
@group(0) @binding(10) var<storage, read> boxes: array<array<vec4u, 3>>;
@group(0) @binding(11) var<storage, read_write> outside: array<atomic<u32>>;

fn isOutside(item: u32, box: u32) -> bool {
  var isPast = false;
  for (var axis = 0u; axis < params.dimensions; axis++) {
    let coordinate = toOrdered(withoutNegativeZero(placeAt(item, axis)));
    isPast |= less64(coordinate, boxes[box][axis].xy) || !less64(coordinate, boxes[box][axis].zw);
  }
  return isPast;
}

@compute @workgroup_size(THREADS)
fn countOutside(thread: Thread) {
  for (var box = 0u; box < arrayLength(&boxes); box++) {
    var count = 0u;
    for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
      count += u32(isOutside(item, box));
    }
    let total = scanGroup(thread.local, vec4u(count, 0, 0, 0)).total.x;
    if (thread.local == 0) {
      atomicAdd(&outside[box], total);
    }
  }
}
