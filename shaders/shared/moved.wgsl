// An item has moved if its new owner is not the successor of its previous one. A new item has not.

#import previous

@group(0) @binding(7) var<storage, read> assigned: array<i32>;
// For each previous part, its index among the new ones, or a negative number if it has departed.
@group(0) @binding(8) var<storage, read> successors: array<i32>;

fn hasMoved(item: u32) -> bool {
  let previous = previousOwner(item);
  return previous >= 0 && successors[previous] != assigned[item];
}
