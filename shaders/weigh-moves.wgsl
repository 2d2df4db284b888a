// Adds up the moved items: all of them, and those whose previous part is still there.

#import group-scan
#import loads
#import moved
#import params
#import previous
#import tally
#import threads

// A pair for each workgroup, which the host adds up.
@group(0) @binding(10) var<storage, read_write> answers: array<array<Tally, 2>>;

@compute @workgroup_size(THREADS)
fn weighMoves(thread: Thread) {
  var ofAll = Tally();
  var ofStayers = Tally();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    if (hasMoved(item)) {
      let own = Tally(integerLoad(item), 1);
      ofAll = addTallies(ofAll, own);
      if (successors[previousOwner(item)] >= 0) {
        ofStayers = addTallies(ofStayers, own);
      }
    }
  }
  ofAll = fromLimbs(scanGroup(thread.local, toLimbs(ofAll)).total);
  ofStayers = fromLimbs(scanGroup(thread.local, toLimbs(ofStayers)).total);
  if (thread.local == 0) {
    answers[thread.group.x] = array(ofAll, ofStayers);
  }
}
