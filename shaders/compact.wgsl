// Lists the items of the marked buckets, in input order. The first dispatch stores one bit an item, so the second
// reads only those bits and the chosen items.

#import group-scan
#import params
#import threads

@group(0) @binding(10) var<storage, read> keys: array<vec2u>;
@group(0) @binding(11) var<storage, read> bucketOf: array<vec4u>;
// One bit a bucket, and one bit an item.
@group(0) @binding(12) var<storage, read> marks: array<u32>;
@group(0) @binding(13) var<storage, read_write> chosen: array<u32>;
@group(0) @binding(14) var<storage, read_write> blockSums: array<u32>;
@group(0) @binding(15) var<storage, read_write> listLength: u32;
@group(0) @binding(16) var<storage, read_write> listKeys: array<vec2u>;
@group(0) @binding(17) var<storage, read_write> listItems: array<u32>;

fn markOf(bucket: u32) -> u32 {
  return (marks[bucket / 32] >> (bucket % 32)) & 1;
}

@compute @workgroup_size(THREADS)
fn chooseItems(@builtin(local_invocation_index) local: u32, group: Group) {
  let block = blockOf(divideUp(params.count, 32), THREADS, group);
  var count = 0u;
  for (var word = block.begin + local; word < block.end; word += THREADS) {
    var bits = 0u;
    for (var quad = 0u; quad < 8; quad++) {
      let four = bucketOf[8 * word + quad];
      bits |= (markOf(four.x) | (markOf(four.y) << 1) | (markOf(four.z) << 2) | (markOf(four.w) << 3)) << (4 * quad);
    }
    bits &= 0xffffffffu >> (32 - min(params.count - 32 * word, 32));
    chosen[word] = bits;
    count += countOneBits(bits);
  }
  let total = scanGroup(local, vec4u(count, 0, 0, 0)).total.x;
  if (local == 0) {
    blockSums[group.id.x] = total;
  }
}

@compute @workgroup_size(THREADS)
fn listChosen(@builtin(local_invocation_index) local: u32, group: Group) {
  var earlier = 0u;
  for (var other = local; other < group.id.x; other += THREADS) {
    earlier += blockSums[other];
  }
  var carried = scanGroup(local, vec4u(earlier, 0, 0, 0)).total.x;
  let block = blockOf(divideUp(params.count, 32), THREADS, group);
  for (var tile = block.begin; tile < block.end; tile += THREADS) {
    let word = tile + local;
    var bits = select(0, chosen[min(word, block.end - 1)], word < block.end);
    let scanned = scanGroup(local, vec4u(countOneBits(bits), 0, 0, 0));
    for (var slot = carried + scanned.before.x; bits != 0; slot++) {
      let item = 32 * word + countTrailingZeros(bits);
      listKeys[slot] = keys[item];
      listItems[slot] = item;
      bits &= bits - 1;
    }
    carried += scanned.total.x;
  }
  if (local == 0 && group.id.x == group.count.x - 1) {
    // Where the host cannot know the length, it learns from a full list that there was too little room.
    listLength = min(carried, arrayLength(&listItems));
  }
}
