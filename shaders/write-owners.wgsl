// Copies the owners of a finished call into the caller's column.

#import params
#import threads

@group(0) @binding(10) var<storage, read> assigned: array<i32>;
@group(0) @binding(11) var<storage, read_write> owners: array<i32>;

@compute @workgroup_size(THREADS)
fn writeOwners(thread: Thread) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    owners[params.ownerOffset + item * params.ownerStride] = assigned[item];
  }
}
