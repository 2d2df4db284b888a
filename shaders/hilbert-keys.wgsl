// The key of each item: the place of its cell on the Hilbert curve.

#import cells
#import params
#import threads

// The curve's state machine, two 16-bit entries a word.
@group(0) @binding(10) var<storage, read> curveTable: array<u32>;
@group(0) @binding(11) var<storage, read_write> keys: array<vec2u>;

var<workgroup> curve: array<u32, CURVE_WORDS>;

// Each look-up takes the state and the next few bits of every axis, and gives the next state and digits of the key.
fn keyOf(cell: vec3u) -> vec2u {
  let levels = params.curveLevels;
  let width = levels * params.dimensions;
  var unread = cell << vec3u(32 - params.axisBits);
  var state = 0u;
  var key = vec2u();
  for (var level = 0u; level < params.axisBits; level += levels) {
    let top = unread >> vec3u(32 - levels);
    unread <<= vec3u(levels);
    let index = state | (top.x << (width - levels)) | (top.y << (width - 2 * levels)) | top.z;
    let entry = (curve[index / 2] >> (16 * (index & 1))) & 0xffff;
    state = (entry >> width) << width;
    // The last look-up reaches below the grid, and those digits are dropped.
    let taken = min(levels, params.axisBits - level) * params.dimensions;
    key = vec2u((key.x << taken) | ((entry - state) >> (width - taken)), (key.y << taken) | (key.x >> (32 - taken)));
  }
  return key;
}

@compute @workgroup_size(THREADS)
fn hilbertKeys(thread: Thread) {
  for (var word = thread.local; word < arrayLength(&curveTable); word += THREADS) {
    curve[word] = curveTable[word];
  }
  workgroupBarrier();
  let origin = originCell();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    keys[item] = keyOf(cellOf(item, origin));
  }
}
