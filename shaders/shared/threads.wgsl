// A dispatch has a bounded number of workgroups, and each loops over its share of the work. So no input is too long
// for one dispatch, and a length that only the device knows needs no indirect dispatch.

struct Thread {
  @builtin(local_invocation_index) local: u32,
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
}

// For work in any order: `for (var i = firstIndex(thread); i < length; i += indexStep(thread))`.
fn firstIndex(thread: Thread) -> u32 {
  return thread.group.x * THREADS + thread.local;
}

fn indexStep(thread: Thread) -> u32 {
  return thread.groups.x * THREADS;
}

fn divideUp(a: u32, b: u32) -> u32 {
  return (a + b - 1) / b;
}

// Unlike a Thread, this is the same for a whole workgroup, so WGSL lets barriers depend on it.
struct Group {
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) count: vec3u,
}

struct Block {
  begin: u32,
  end: u32,
}

// For work in order: a workgroup's run of whole tiles. The empty blocks come last.
fn blockOf(length: u32, tile: u32, group: Group) -> Block {
  let span = divideUp(divideUp(length, tile), group.count.x) * tile;
  return Block(min(group.id.x * span, length), min((group.id.x + 1) * span, length));
}
