// Finds the items that cover some loads, so that the sums of their buckets need not be read back. A cut beside such an
// item starts at it or at the next, so the keys of both come too.

#import list-runs
#import loads
#import threads
#import u64
#import wanted-loads

// The prefix and the curve index just after each item of the list.
@group(0) @binding(10) var<storage, read> scanLoads: array<vec2u>;
@group(0) @binding(11) var<storage, read> scanCounts: array<u32>;
@group(0) @binding(12) var<storage, read> listItems: array<u32>;
// The first item, one for each wanted load, and the last. The list holds both ends of the curve.
@group(0) @binding(14) var<storage, read_write> foundItems: array<FoundItem>;

fn slotCovering(load: vec2u) -> u32 {
  var low = 0u;
  var high = listLength - 1;
  while (low < high) {
    let middle = (low + high) / 2;
    if (less64(load, scanLoads[middle])) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// The curve indices at which the run of a listed key starts and ends. The item before it and its last are listed.
fn runOnCurve(key: vec2u) -> vec2u {
  let slots = runOf(key);
  return vec2u(select(0, scanCounts[max(slots.x, 1) - 1], slots.x > 0), scanCounts[slots.y - 1]);
}

@compute @workgroup_size(THREADS)
fn findItems(thread: Thread) {
  let last = arrayLength(&foundItems) - 1;
  for (var index = firstIndex(thread); index <= last; index += indexStep(thread)) {
    var slot = select(0, listLength - 1, index == last);
    if (index > 0 && index < last) {
      slot = slotCovering(wantedLoad(index - 1, scanLoads[listLength - 1]));
    }
    let next = min(slot + 1, listLength - 1);
    var found: FoundItem;
    found.end = scanLoads[slot];
    found.start = subtract64(found.end, integerLoad(listItems[slot]));
    found.key = listKeys[slot];
    found.nextKey = listKeys[next];
    found.run = runOnCurve(found.key);
    found.nextRun = runOnCurve(found.nextKey);
    found.item = listItems[slot];
    found.nextItem = listItems[next];
    found.curveIndex = scanCounts[slot] - 1;
    found.slot = slot;
    foundItems[index] = found;
  }
}
