// Gives each item the value of its box.

#import params
#import threads

@group(0) @binding(10) var<storage, read> boxOf: array<u32>;
@group(0) @binding(11) var<storage, read> rangeOwners: array<i32>;
@group(0) @binding(12) var<storage, read_write> owners: array<i32>;

@compute @workgroup_size(THREADS)
fn writeBoxValues(thread: Thread) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    owners[item] = rangeOwners[boxOf[item]];
  }
}
