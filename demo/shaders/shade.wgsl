// Turns owners into shades, and adds up the load that changed owner. The twin of `shadeOnHost` in src/solvers/host.ts.

struct Part {
  colour: u32,
  // The new index of the part that had this index before, or -1 if it has left.
  successor: i32,
}

struct MovedLoad {
  byBalancer: atomic<u32>,
  byDrift: atomic<u32>,
}

@group(0) @binding(0) var<storage, read> points: array<vec4f>;
@group(0) @binding(1) var<storage, read> parts: array<Part>;
@group(0) @binding(2) var<storage, read> owners: array<i32>;
@group(0) @binding(3) var<storage, read> previousOwners: array<i32>;
// Who would own each particle now, had the previous plan been kept.
@group(0) @binding(4) var<storage, read> driftedOwners: array<i32>;
@group(0) @binding(5) var<storage, read_write> shades: array<u32>;
@group(0) @binding(6) var<storage, read_write> moved: MovedLoad;

@compute @workgroup_size(256)
fn shade(@builtin(global_invocation_id) id: vec3u) {
  let item = id.x;
  if (item >= arrayLength(&points)) { return; }
  let owner = owners[item];
  shades[item] = parts[owner].colour;
  if (parts[previousOwners[item]].successor == owner) { return; }
  let load = u32(points[item].w);
  if (parts[driftedOwners[item]].successor == owner) {
    atomicAdd(&moved.byDrift, load);
  } else {
    atomicAdd(&moved.byBalancer, load);
    shades[item] |= MOVED;
  }
}
