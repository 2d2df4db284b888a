// Places each cut just after the first item of the sorted list that reaches its goal.

@group(0) @binding(10) var<uniform> request: Request;
@group(0) @binding(11) var<storage, read> summary: Summary;
@group(0) @binding(12) var<storage, read> listLength: u32;
@group(0) @binding(13) var<storage, read> listKeys: array<vec2u>;
@group(0) @binding(14) var<storage, read> listItems: array<u32>;
@group(0) @binding(15) var<storage, read> scanLoads: array<vec2u>;
@group(0) @binding(16) var<storage, read> scanCounts: array<u32>;
@group(0) @binding(17) var<storage, read_write> cuts: array<Cut>;

fn tallyAt(index: u32) -> Tally {
  return Tally(scanLoads[index], scanCounts[index]);
}

@compute @workgroup_size(THREADS)
fn findCuts(thread: Thread) {
  for (var index = firstIndex(thread); index < cutCount(); index += indexStep(thread)) {
    let goal = cuts[index].goal;
    var cut: Cut;
    if (!isZero64(goal)) {
      let slot = firstToReach(goal, strategyOfCut(index), listLength);
      cut.prefix = summary.total;
      cut.curveIndex = params.count;
      cut.key = ~vec2u();
      cut.item = ~0u;
      if (slot < listLength) {
        cut.prefix = scanLoads[slot];
        cut.curveIndex = scanCounts[slot];
        cut.key = listKeys[slot];
        cut.item = listItems[slot] + 1;
      }
    }
    cuts[index] = cut;
  }
}
