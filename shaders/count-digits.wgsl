// Counts the digits of each block, for a pass of radix-sort.wgsl. It is a shader of its own so that the sort reads the
// counts as plain words: on Direct3D an atomic load contends like a write.

#import digits
#import threads

@group(0) @binding(10) var<storage, read_write> blockDigits: array<u32>;
@group(0) @binding(11) var<storage, read_write> bandDigits: array<atomic<u32>>;

var<workgroup> digitCounts: array<atomic<u32>, DIGITS>;

@compute @workgroup_size(THREADS)
fn countDigits(@builtin(local_invocation_index) local: u32, group: Group) {
  let shift = digitShift();
  if (shift == SKIP) {
    return;
  }
  for (var word = group.id.x * THREADS + local; word < BAND_WORDS; word += group.count.x * THREADS) {
    atomicStore(&bandDigits[(1 - passIndex % 2) * BAND_WORDS + word], 0);
  }
  let block = blockOf(listLength, TILE, group);
  if (block.begin == block.end) {
    return;
  }
  for (var index = block.begin + local; index < block.end; index += THREADS) {
    atomicAdd(&digitCounts[digitAt(index, shift)], 1);
  }
  workgroupBarrier();
  let count = atomicLoad(&digitCounts[local]);
  blockDigits[group.id.x * DIGITS + local] = count;
  atomicAdd(&bandDigits[passIndex % 2 * BAND_WORDS + group.id.x / BAND * DIGITS + local], count);
}
