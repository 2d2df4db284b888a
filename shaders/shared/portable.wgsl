// What `#import cooperative` gives on a device without subgroups. subgroups.wgsl has the same functions.

#import scan-slots
#import tally

const SCANNERS = 16u;

var<workgroup> runTotals: array<vec4u, SCANNERS>;

// Turns the slots into their exclusive prefixes and sets `groupTotal`. A few threads take a run of them each.
fn scanAllSlots(local: u32) {
  const RUN = THREADS / SCANNERS;
  if (local < SCANNERS) {
    runTotals[local] = sumSlots(local * RUN, (local + 1) * RUN);
  }
  workgroupBarrier();
  if (local < SCANNERS) {
    var before = vec4u();
    for (var run = 0u; run < local; run++) {
      before += runTotals[run];
    }
    scanSlots(local * RUN, (local + 1) * RUN, before);
  }
}

fn pool(bucket: u32, tally: Tally) -> Tally {
  return tally;
}
