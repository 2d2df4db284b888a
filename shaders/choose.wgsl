// Chooses between sweep and round robin, and writes out the chosen cuts.

@group(0) @binding(10) var<uniform> request: Request;
@group(0) @binding(11) var<storage, read> cuts: array<Cut>;
@group(0) @binding(12) var<storage, read_write> status: Status;
@group(0) @binding(13) var<storage, read_write> cutKeys: array<vec2u>;
@group(0) @binding(14) var<storage, read_write> cutItems: array<u32>;
@group(0) @binding(15) var<storage, read_write> rangeOwners: array<i32>;
@group(0) @binding(16) var<storage, read_write> partLoads: array<vec2u>;
@group(0) @binding(17) var<storage, read_write> partStarts: array<u32>;

// The loads of the busiest parts under sweep (xy) and round robin (zw).
alias Partial = vec4u;

fn merge(a: vec4u, b: vec4u) -> vec4u {
  return vec4u(max64(a.xy, b.xy), max64(a.zw, b.zw));
}

fn loadAfter(cut: u32) -> vec2u {
  return subtract64(cuts[cut + 1].prefix, cuts[cut].prefix);
}

// One workgroup.
@compute @workgroup_size(THREADS)
fn choose(@builtin(local_invocation_index) local: u32) {
  var own = vec4u();
  for (var part = local; part < request.parts; part += THREADS) {
    own = merge(own, vec4u(loadAfter(part), loadAfter(request.parts + 1 + part)));
  }
  let busiest = reduceGroup(local, request.parts, own);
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
    let end = cuts[start + 1];
    cutKeys[part] = end.key;
    cutItems[part] = end.item;
    rangeOwners[part] = select(i32(part), -1, failed);
    partLoads[part] = select(loadAfter(start), vec2u(), failed);
    partStarts[part + 1] = select(end.curveIndex, 0, failed);
  }
}
