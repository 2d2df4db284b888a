// Works out the prefix or the curve index that each cut must reach, and marks the bucket that holds the item before it.

@group(0) @binding(10) var<uniform> request: Request;
@group(0) @binding(11) var<storage, read> summary: Summary;
@group(0) @binding(12) var<storage, read> bucketLoads: array<vec2u>;
@group(0) @binding(13) var<storage, read> bucketCounts: array<u32>;
@group(0) @binding(14) var<storage, read_write> marks: array<atomic<u32>>;
@group(0) @binding(15) var<storage, read_write> cuts: array<Cut>;

// Where `optimal` starts a part if all loads are equal. Each part takes the count nearest to an even share of the
// rest, the lower of two: first the commoner size, until both are as many, and then the two in turn.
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

fn tallyAt(index: u32) -> Tally {
  return Tally(bucketLoads[index], bucketCounts[index]);
}

@compute @workgroup_size(THREADS)
fn aim(thread: Thread) {
  for (var index = firstIndex(thread); index < cutCount(); index += indexStep(thread)) {
    let strategy = strategyOfCut(index);
    let goal = goalOf(strategy, index % (request.parts + 1));
    cuts[index].goal = goal;
    if (params.bucketSize != 0 && !isZero64(goal)) {
      let entries = params.count / params.bucketSize + 2;
      let end = firstToReach(goal, strategy, entries);
      if (end < entries) {
        atomicOr(&marks[(end - 1) / 32], 1u << ((end - 1) % 32));
      }
    }
  }
}
