// Gives each item the owner of its range. Comparing items with the cuts, rather than scattering from sorted order,
// reads and writes memory in input order and needs no item sorted but those next to a cut.

#import params
#import search
#import threads

@group(0) @binding(10) var<storage, read> keys: array<vec2u>;
// One more than there are boundaries.
@group(0) @binding(11) var<storage, read> rangeOwners: array<i32>;
// After an error every owner is -1.
@group(0) @binding(12) var<storage, read> status: Status;
@group(0) @binding(13) var<storage, read_write> owners: array<i32>;

@compute @workgroup_size(THREADS)
fn assign(thread: Thread) {
  let stripes = guideStripes();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let owner = rangeOwners[boundariesUpTo(stripes, keys[item], item)];
    owners[params.ownerOffset + item * params.ownerStride] = select(owner, -1, status.error != 0);
  }
}
