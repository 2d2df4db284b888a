// The items' owners before a rebalance: a part of the previous plan, or -1 for a new item.

#import params

@group(0) @binding(9) var<storage, read> previousOwners: array<i32>;

fn previousOwner(item: u32) -> i32 {
  return previousOwners[params.ownerOffset + item * params.ownerStride];
}
