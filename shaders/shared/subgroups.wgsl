// What `#import cooperative` gives on a device with subgroups. portable.wgsl has the same functions.
// Nothing is assumed about the size of a subgroup, or about which threads form one.
enable subgroups;
// Every branch below is taken by whole subgroups.
diagnostic(off, subgroup_uniformity);

#import scan-slots
#import tally
#import threads

// The subgroup of thread 0 scans all the slots, a run for each lane.
fn scanAllSlots(local: u32) {
  if (subgroupAny(local == 0)) {
    let run = divideUp(THREADS, subgroupAdd(1u));
    let begin = min(subgroupExclusiveAdd(1u) * run, THREADS);
    let end = min(begin + run, THREADS);
    scanSlots(begin, end, subgroupExclusiveAdd(sumSlots(begin, end)));
  }
}

// Where a whole subgroup adds to one bucket, as with nearly sorted input, one lane gets the sum and the rest nothing.
// The whole workgroup calls this.
fn pool(bucket: u32, tally: Tally) -> Tally {
  if (subgroupAll(bucket == subgroupBroadcastFirst(bucket))) {
    let sum = subgroupAdd(toLimbs(tally));
    return fromLimbs(select(vec4u(), sum, subgroupElect()));
  }
  return tally;
}
