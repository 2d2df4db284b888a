// A candidate is a place where a strategy would start a part. Each strategy has parts + 1 of them, the last being the
// end of the curve. `shamrock` compares two strategies, so it has those of the sweep and then those of round robin.

#import request
#import u64

// The running load and count along the curve, at the start of each bucket or after each item of the sorted list.
@group(0) @binding(7) var<storage, read> runningLoads: array<vec2u>;
@group(0) @binding(8) var<storage, read> runningCounts: array<u32>;

const PAST_THE_END = ~vec2u();

fn candidateCount() -> u32 {
  return (request.parts + 1) * select(1u, 2u, request.strategy == STRATEGY_SHAMROCK);
}

fn strategyOfCandidate(index: u32) -> u32 {
  let compared = select(STRATEGY_SWEEP, STRATEGY_ROUND_ROBIN, index > request.parts);
  return select(request.strategy, compared, request.strategy == STRATEGY_SHAMROCK);
}

// The first entry whose running load (for a sweep) or count reaches the goal; `length` if none does.
fn firstToReach(goal: vec2u, strategy: u32, length: u32) -> u32 {
  var low = select(0, length, all(goal == PAST_THE_END));
  var high = length;
  while (low < high) {
    let middle = (low + high) / 2;
    if (less64(select(vec2u(runningCounts[middle], 0), runningLoads[middle], strategy == STRATEGY_SWEEP), goal)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}
