// What the two dispatches of a pass of the radix sort share.
//
// The digits' counts have a row for each block, and a row for each band of BAND blocks. With the bands a workgroup finds
// its offsets in under 2 * BAND reads, which saves a dispatch to scan the rows. Even and odd passes have bands of their
// own, and each clears the other's.

#import u64

@group(0) @binding(4) var<uniform> passIndex: u32;
@group(0) @binding(5) var<storage, read> summary: Summary;
@group(0) @binding(6) var<storage, read> listLength: u32;
@group(0) @binding(7) var<storage, read> fromKeys: array<vec2u>;

// Thread d holds the count and the offset of digit d.
const DIGITS = THREADS;
const BAND_WORDS = MAX_GROUPS / BAND * DIGITS;
const SKIP = 0xffu;

// Where this pass's digit starts. Bits that are the same in all keys get no pass, except that the number of passes
// is made even, so that the result is always in the same buffers.
fn digitShift() -> u32 {
  var unsorted = summary.ones & summary.zeros;
  for (var index = 0u; !isZero64(unsorted); index++) {
    let shift = select(countTrailingZeros(unsorted.x), 32 + countTrailingZeros(unsorted.y), unsorted.x == 0);
    if (index == passIndex) {
      return shift;
    }
    unsorted = shiftLeft64(shiftRight64(unsorted, shift + 8), shift + 8);
    if (isZero64(unsorted) && index + 1 == passIndex && passIndex % 2 == 1) {
      return 64;
    }
  }
  return SKIP;
}

fn digitAt(index: u32, shift: u32) -> u32 {
  return shiftRight64(fromKeys[index], shift).x & 0xff;
}
