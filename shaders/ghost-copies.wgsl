// Tests each item against its clump's zones, which src/backend/ghost-kernels.ts describes. Two dispatches count the
// copies, and a third writes a stretch of them, since one buffer may not hold them all.

#import group-scan
#import lattice
#import params
#import threads

struct Scope {
  corner: vec4i,
  shift: u32,
  firstBlock: u32,
  blockCount: u32,
}

struct GroupCopies {
  // All the copies number high * 2^16 + low.
  high: u32,
  low: u32,
  isCutShort: u32,
  // For each workgroup: how many copies its items have, and then the slot of the first.
  ofGroup: array<u32>,
}

@group(0) @binding(10) var<storage, read> clumps: array<u32>;
@group(0) @binding(11) var<storage, read> scopes: array<Scope>;
// A block has two entries in each of its four rows, and an entry has a word for each of four zones.
@group(0) @binding(12) var<storage, read> zoneBlocks: array<vec4i>;
@group(0) @binding(13) var<storage, read> zoneDestinations: array<u32>;
@group(0) @binding(14) var<storage, read_write> groupCopies: GroupCopies;
// Pairs of (item, destination), from the slot `ghostParams.firstSlot` on.
@group(0) @binding(15) var<storage, read_write> copies: array<vec2u>;

const NONE = 0xffffffffu;
// The count of a thread or a workgroup stops here, far over the limit on ghosts, so that no sum overflows.
const MOST_COUNTED = 1u << 30;

fn lowHalves(words: vec4i) -> vec4i {
  return (words << vec4u(16)) >> vec4u(16);
}

fn highHalves(words: vec4i) -> vec4i {
  return words >> vec4u(16);
}

fn squaredGaps(low: vec4i, high: vec4i, coordinate: i32) -> vec4i {
  let gaps = max(max(low - coordinate, coordinate - high), vec4i());
  return gaps * gaps;
}

// A bit for each of four zones that the point is near.
fn nearZones(entry: u32, point: vec4i) -> u32 {
  let low = zoneBlocks[entry];
  let high = zoneBlocks[entry + 2];
  let lowZAndRadius = zoneBlocks[entry + 4];
  let squared = squaredGaps(lowHalves(low), lowHalves(high), point.x)
    + squaredGaps(highHalves(low), highHalves(high), point.y)
    + squaredGaps(lowHalves(lowZAndRadius), lowHalves(zoneBlocks[entry + 6]), point.z);
  let radius = max(highHalves(lowZAndRadius), vec4i(point.w));
  return dot(vec4u(squared <= radius * radius), vec4u(1, 2, 4, 8));
}

// Gives the number of the item's copies. Unless `firstSlot` is NONE, it also writes those that fall in `copies`.
fn copyItem(item: u32, firstSlot: u32) -> u32 {
  let scope = scopes[clumps[item]];
  let point = ((pointOf(item) - scope.corner) >> vec4u(scope.shift)) + vec4i(0, 0, 0, 1);
  var count = 0u;
  var lastDestination = NONE;
  var near = 0u;
  var block = scope.firstBlock;
  let end = block + scope.blockCount;
  for (; block < end && near == 0; block++) {
    near = nearZones(8 * block, point) | (nearZones(8 * block + 1, point) << 4);
    for (; near != 0; near &= near - 1) {
      let zoneDestination = zoneDestinations[8 * block + countTrailingZeros(near)];
      let at = firstSlot + count - ghostParams.firstSlot;
      if (zoneDestination != lastDestination && firstSlot != NONE && at < arrayLength(&copies)) {
        copies[at] = vec2u(item, zoneDestination);
      }
      count += u32(zoneDestination != lastDestination);
      lastDestination = zoneDestination;
    }
  }
  // Mesa's software driver ends all loops after 65,535 turns, which an item near that many zones would take.
  if (block < end || near != 0) {
    groupCopies.isCutShort = 1;
  }
  return count;
}

fn halvesOf(count: u32) -> vec4u {
  return vec4u(count >> 16, count & 0xffff, 0, 0);
}

@compute @workgroup_size(THREADS)
fn countCopies(@builtin(local_invocation_index) local: u32, group: Group) {
  let block = blockOf(params.count, THREADS, group);
  var total = 0u;
  for (var item = block.begin + local; item < block.end; item += THREADS) {
    total = min(total + copyItem(item, NONE), MOST_COUNTED);
  }
  let sums = scanGroup(local, halvesOf(total)).total;
  if (local == 0) {
    groupCopies.ofGroup[group.id.x] = (min(sums.x, MOST_COUNTED >> 16) << 16) + sums.y;
  }
}

// One workgroup, whose threads each take a run of the counts.
@compute @workgroup_size(THREADS)
fn sumCopies(@builtin(local_invocation_index) local: u32) {
  let run = divideUp(arrayLength(&groupCopies.ofGroup), THREADS);
  let end = min((local + 1) * run, arrayLength(&groupCopies.ofGroup));
  var sums = vec4u();
  for (var other = local * run; other < end; other++) {
    sums += halvesOf(groupCopies.ofGroup[other]);
  }
  let scanned = scanGroup(local, sums);
  var slot = (scanned.before.x << 16) + scanned.before.y;
  for (var other = local * run; other < end; other++) {
    let count = groupCopies.ofGroup[other];
    groupCopies.ofGroup[other] = slot;
    slot += count;
  }
  if (local == 0) {
    groupCopies.high = scanned.total.x;
    groupCopies.low = scanned.total.y;
  }
}

@compute @workgroup_size(THREADS)
fn listCopies(@builtin(local_invocation_index) local: u32, group: Group) {
  let block = blockOf(params.count, THREADS, group);
  var carried = groupCopies.ofGroup[group.id.x];
  for (var tile = block.begin; tile < block.end; tile += THREADS) {
    let item = tile + local;
    var count = 0u;
    if (item < block.end) {
      count = copyItem(item, NONE);
    }
    let scanned = scanGroup(local, vec4u(count, 0, 0, 0));
    if (count > 0) {
      copyItem(item, carried + scanned.before.x);
    }
    carried += scanned.total.x;
  }
}
