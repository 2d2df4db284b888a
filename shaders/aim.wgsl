// Works out the prefix or the curve index that each candidate must reach, and marks the bucket that holds the item before it.

#import candidates
#import params
#import request
#import shamrock
#import threads
#import u64

@group(0) @binding(11) var<storage, read> summary: Summary;
@group(0) @binding(14) var<storage, read_write> marks: array<atomic<u32>>;
@group(0) @binding(15) var<storage, read_write> candidates: array<Candidate>;

// Where `optimal` starts a part if all loads are equal. Each part takes the count nearest to an even share of the
// rest, and the lower on a tie. So parts have two sizes. The leading parts all take the more common size, until as many
// of each are left; from there the sizes alternate.
fn evenStart(part: u32) -> u32 {
  if (params.count < request.parts) {
    return min(part, params.count);
  }
  let twiceLonger = 2 * (params.count % request.parts);
  let lead = min(part, max(twiceLonger, request.parts) - min(twiceLonger, request.parts));
  return part * (params.count / request.parts) + select(0, lead, twiceLonger > request.parts) + (part - lead) / 2;
}

fn goalOf(strategy: u32, part: u32) -> vec2u {
  let lastCurveIndex = vec2u(max(params.count, 1) - 1, 0);
  let last = select(lastCurveIndex, subtract64(summary.total, summary.lastLoad), strategy == STRATEGY_SWEEP);
  if (part == 0) {
    return vec2u();
  }
  if (strategy == STRATEGY_OPTIMAL && part < request.parts) {
    return vec2u(evenStart(part), 0);
  }
  if (part == request.parts || isZero64(last)) {
    return PAST_THE_END;
  }
  return threshold(last, request.parts, part);
}

@compute @workgroup_size(THREADS)
fn aim(thread: Thread) {
  for (var index = firstIndex(thread); index < candidateCount(); index += indexStep(thread)) {
    let strategy = strategyOfCandidate(index);
    let goal = goalOf(strategy, index % (request.parts + 1));
    candidates[index].goal = goal;
    if (params.sampleLength != 0 && !isZero64(goal)) {
      let entries = params.sampleLength + 2;
      let end = firstToReach(goal, strategy, entries);
      if (end < entries) {
        atomicOr(&marks[(end - 1) / 32], 1u << ((end - 1) % 32));
      }
    }
  }
}
