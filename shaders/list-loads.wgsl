// Packs the loads of the sorted list for the host, which sums only those that its search comes to. Each is stored as
// its excess over the lightest load, in as few 16-bit pieces as the heaviest needs, lowest piece first.

#import loads
#import threads
#import u64

@group(0) @binding(10) var<storage, read> summary: Summary;
@group(0) @binding(11) var<storage, read> listLength: u32;
@group(0) @binding(12) var<storage, read> listItems: array<u32>;
@group(0) @binding(13) var<storage, read_write> packedLoads: array<u32>;

fn pieceAt(index: u32, piecesALoad: u32) -> u32 {
  let slot = min(index / piecesALoad, listLength - 1);
  let excess = subtract64(integerLoad(listItems[slot]), ~summary.notLightest);
  return shiftRight64(excess, 16 * (index % piecesALoad)).x & 0xffff;
}

@compute @workgroup_size(THREADS)
fn packLoads(thread: Thread) {
  let piecesALoad = divideUp(bitLength64(subtract64(summary.heaviest, ~summary.notLightest)), 16);
  for (var word = firstIndex(thread); 2 * word < listLength * piecesALoad; word += indexStep(thread)) {
    packedLoads[word] = pieceAt(2 * word, piecesALoad) | (pieceAt(2 * word + 1, piecesALoad) << 16);
  }
}
