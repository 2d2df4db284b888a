// What later stages must know about all the keys and integer loads.

#import loads
#import merge-tree
#import params
#import threads
#import u64

@group(0) @binding(10) var<storage, read> keys: array<vec2u>;
// An entry a workgroup. `mergeSummaries` leaves the whole in the first.
@group(0) @binding(11) var<storage, read_write> summary: array<Summary>;

var<workgroup> handedDown: array<Summary, THREADS / 2>;

fn merge(a: Summary, b: Summary) -> Summary {
  var both = a;
  if (precedes(a.lastKey, a.afterLastItem, b.lastKey, b.afterLastItem)) {
    both = b;
  }
  both.ones = a.ones | b.ones;
  both.zeros = a.zeros | b.zeros;
  both.total = add64(a.total, b.total);
  both.heaviest = max64(a.heaviest, b.heaviest);
  both.notLightest = max64(a.notLightest, b.notLightest);
  return both;
}

fn storeMerged(entry: u32, local: u32, busy: u32, own: Summary) {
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
    summary[entry] = merged;
  }
}

@compute @workgroup_size(THREADS)
fn summarise(thread: Thread) {
  var merged = Summary();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let key = keys[item];
    let load = integerLoad(item);
    var one: Summary;
    one.ones = key;
    one.zeros = ~key;
    one.total = load;
    one.heaviest = load;
    one.notLightest = ~load;
    one.lastKey = key;
    one.lastLoad = load;
    one.afterLastItem = item + 1;
    merged = merge(merged, one);
  }
  storeMerged(thread.group.x, thread.local, params.count, merged);
}

// One workgroup.
@compute @workgroup_size(THREADS)
fn mergeSummaries(@builtin(local_invocation_index) local: u32) {
  var merged = Summary();
  for (var entry = local; entry < params.itemGroups; entry += THREADS) {
    merged = merge(merged, summary[entry]);
  }
  storeMerged(0, local, params.itemGroups, merged);
}
