// Places each candidate just after the first item of the sorted list that reaches its goal.

#import candidates
#import params
#import threads
#import u64

@group(0) @binding(11) var<storage, read> summary: Summary;
@group(0) @binding(12) var<storage, read> listLength: u32;
@group(0) @binding(13) var<storage, read> listKeys: array<vec2u>;
@group(0) @binding(14) var<storage, read> listItems: array<u32>;
@group(0) @binding(17) var<storage, read_write> candidates: array<Candidate>;

@compute @workgroup_size(THREADS)
fn placeCandidates(thread: Thread) {
  for (var index = firstIndex(thread); index < candidateCount(); index += indexStep(thread)) {
    let goal = candidates[index].goal;
    var found: Candidate;
    if (!isZero64(goal)) {
      let slot = firstToReach(goal, strategyOfCandidate(index), listLength);
      found.prefix = summary.total;
      found.curveIndex = params.count;
      found.key = ~vec2u();
      found.item = ~0u;
      if (slot < listLength) {
        found.prefix = runningLoads[slot];
        found.curveIndex = runningCounts[slot];
        found.key = listKeys[slot];
        found.item = listItems[slot] + 1;
      }
    }
    candidates[index] = found;
  }
}
