// Chooses between sweep and round robin, and writes out the chosen strategy's candidates as the cuts.

#import merge-tree
#import request
#import shamrock
#import threads
#import u64

@group(0) @binding(11) var<storage, read> candidates: array<Candidate>;
@group(0) @binding(12) var<storage, read_write> status: Status;
@group(0) @binding(13) var<storage, read_write> cutKeys: array<vec2u>;
@group(0) @binding(14) var<storage, read_write> cutItems: array<u32>;
@group(0) @binding(15) var<storage, read_write> rangeOwners: array<i32>;
@group(0) @binding(16) var<storage, read_write> partLoads: array<vec2u>;
@group(0) @binding(17) var<storage, read_write> partStarts: array<u32>;

var<workgroup> handedDown: array<vec4u, THREADS / 2>;

// The loads of the busiest parts under sweep (xy) and round robin (zw).
fn merge(a: vec4u, b: vec4u) -> vec4u {
  return vec4u(max64(a.xy, b.xy), max64(a.zw, b.zw));
}

fn loadAfter(candidate: u32) -> vec2u {
  return subtract64(candidates[candidate + 1].prefix, candidates[candidate].prefix);
}

// One workgroup.
@compute @workgroup_size(THREADS)
fn choose(@builtin(local_invocation_index) local: u32) {
  var busiest = vec4u();
  for (var part = local; part < request.parts; part += THREADS) {
    busiest = merge(busiest, vec4u(loadAfter(part), loadAfter(request.parts + 1 + part)));
  }
  for (var width = firstWidth(request.parts); width > 0; width /= 2) {
    if (handsDown(local, width)) {
      handedDown[handOverSlot(local)] = busiest;
    }
    workgroupBarrier();
    if (local < width) {
      busiest = merge(busiest, handedDown[handOverSlot(local + width)]);
    }
  }
  if (local == 0) {
    status.strategy = select(STRATEGY_SWEEP, STRATEGY_ROUND_ROBIN, prefersRoundRobin(busiest.zw, busiest.xy));
  }
}

@compute @workgroup_size(THREADS)
fn writeParts(thread: Thread) {
  let second = request.strategy == STRATEGY_SHAMROCK && status.strategy == STRATEGY_ROUND_ROBIN;
  let failed = status.error != 0;
  for (var part = firstIndex(thread); part < request.parts; part += indexStep(thread)) {
    let start = select(0, request.parts + 1, second) + part;
    let end = candidates[start + 1];
    cutKeys[part] = end.key;
    cutItems[part] = end.item;
    rangeOwners[part] = i32(part);
    partLoads[part] = select(loadAfter(start), vec2u(), failed);
    partStarts[part + 1] = select(end.curveIndex, 0, failed);
  }
}
