// The loads whose items the host wants. Before it knows the total, it gives each as a fraction of that, times 2^64.

#import u128

@group(0) @binding(4) var<uniform> areFractions: u32;
@group(0) @binding(5) var<storage, read> wantedLoads: array<vec2u>;

fn wantedLoad(index: u32, total: vec2u) -> vec2u {
  if (areFractions != 0) {
    return multiply128(vec4u(total, 0, 0), wantedLoads[index]).zw;
  }
  return wantedLoads[index];
}
