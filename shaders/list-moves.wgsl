// Lists the items that weigh-moves.wgsl found, in input order, as far as there is room. An item's key is its *pair*,
// with the previous owner as the high word and the new one as the low.

#import group-scan
#import params
#import previous
#import tally
#import threads

@group(0) @binding(10) var<storage, read> answers: array<array<Tally, 2>>;
@group(0) @binding(11) var<storage, read> chosen: array<u32>;
@group(0) @binding(12) var<storage, read> assigned: array<i32>;
// The length of this binding is the room.
@group(0) @binding(13) var<storage, read_write> movedItems: array<u32>;
@group(0) @binding(14) var<storage, read_write> listKeys: array<vec2u>;
@group(0) @binding(15) var<storage, read_write> listLength: u32;

@compute @workgroup_size(THREADS)
fn listMoves(@builtin(local_invocation_index) local: u32, group: Group) {
  var earlier = 0u;
  for (var other = local; other < group.id.x; other += THREADS) {
    earlier += answers[1 + other][0].count;
  }
  var carried = scanGroup(local, vec4u(earlier, 0, 0, 0)).total.x;
  let block = blockOf(divideUp(params.count, 32), THREADS, group);
  let room = arrayLength(&movedItems);
  for (var tile = block.begin; tile < block.end; tile += THREADS) {
    let word = tile + local;
    var bits = select(0, chosen[min(word, block.end - 1)], word < block.end);
    let scanned = scanGroup(local, vec4u(countOneBits(bits), 0, 0, 0));
    for (var slot = carried + scanned.before.x; bits != 0 && slot < room; slot++) {
      let item = 32 * word + countTrailingZeros(bits);
      listKeys[slot] = vec2u(u32(assigned[item]), u32(previousOwner(item)));
      movedItems[slot] = item;
      bits &= bits - 1;
    }
    carried += scanned.total.x;
  }
  // A list that does not fit is of no use, so it is not sorted.
  if (local == 0 && group.id.x == group.count.x - 1) {
    listLength = select(0, carried, carried <= room);
  }
}
