// A prefix sum across one workgroup, of four independent counters a thread.

#import cooperative
#import scan-slots

struct Scanned {
  before: vec4u,
  total: vec4u,
}

// The whole workgroup calls this.
fn scanGroup(local: u32, value: vec4u) -> Scanned {
  slots[slotOf(local)] = value;
  workgroupBarrier();
  scanAllSlots(local);
  workgroupBarrier();
  return Scanned(slots[slotOf(local)], groupTotal);
}
