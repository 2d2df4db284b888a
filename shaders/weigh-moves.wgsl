// Finds the moved items and adds them up: all of them, and those whose previous part is still there.

#import group-scan
#import loads
#import params
#import previous
#import tally
#import threads

// After an entry that other shaders fill, a pair for each workgroup, which the host adds up.
@group(0) @binding(10) var<storage, read_write> answers: array<array<Tally, 2>>;
// One bit an item.
@group(0) @binding(11) var<storage, read_write> chosen: array<u32>;
@group(0) @binding(12) var<storage, read> assigned: array<i32>;
// For each previous part, its index among the new ones, or a negative number if it has departed.
@group(0) @binding(13) var<storage, read> successors: array<i32>;

// An item has moved if its new owner is not the successor of its previous one. A new item has not.
fn hasMoved(item: u32) -> bool {
  let previous = previousOwner(item);
  return previous >= 0 && successors[previous] != assigned[item];
}

@compute @workgroup_size(THREADS)
fn weighMoves(@builtin(local_invocation_index) local: u32, group: Group) {
  let block = blockOf(divideUp(params.count, 32), THREADS, group);
  var ofAll = Tally();
  var ofStayers = Tally();
  for (var word = block.begin + local; word < block.end; word += THREADS) {
    var bits = 0u;
    for (var item = 32 * word; item < min(32 * word + 32, params.count); item++) {
      if (hasMoved(item)) {
        bits |= 1u << (item % 32);
        let own = Tally(integerLoad(item), 1);
        ofAll = addTallies(ofAll, own);
        if (successors[previousOwner(item)] >= 0) {
          ofStayers = addTallies(ofStayers, own);
        }
      }
    }
    chosen[word] = bits;
  }
  ofAll = fromLimbs(scanGroup(local, toLimbs(ofAll)).total);
  ofStayers = fromLimbs(scanGroup(local, toLimbs(ofStayers)).total);
  if (local == 0) {
    answers[1 + group.id.x] = array(ofAll, ofStayers);
  }
}
