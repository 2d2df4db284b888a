// A 64-bit load and a count, which are summed together.

#import u64

struct Tally {
  load: vec2u,
  count: u32,
}

fn addTallies(a: Tally, b: Tally) -> Tally {
  return Tally(add64(a.load, b.load), a.count + b.count);
}

// The load in three 22-bit limbs, so that up to 1,024 tallies add up without carries.
fn toLimbs(tally: Tally) -> vec4u {
  let load = tally.load;
  return vec4u(vec3u(load.x, shiftRight64(load, 22).x, load.y >> 12) & vec3u(0x3fffff), tally.count);
}

fn fromLimbs(limbs: vec4u) -> Tally {
  return Tally(add64(vec2u(limbs.x, limbs.z << 12), shiftLeft64(vec2u(limbs.y, 0), 22)), limbs.w);
}
