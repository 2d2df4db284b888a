// Finds an item in each of many boxes by radix selection: `tallyItems` counts a box's items between the marks of its
// ruler, and `narrow` moves the ruler into the stretch that holds the goal. It is the twin of `narrow` in
// src/spatial/boxes/select.ts, and saves the host a wait for each round.

#import group-scan
#import loads
#import params
#import tally
#import threads
#import u64

@group(0) @binding(10) var<storage, read> keys: array<vec2u>;
@group(0) @binding(11) var<storage, read> boxOf: array<u32>;
// Past the end of `searches` for a box with none.
@group(0) @binding(12) var<storage, read> searchOfBox: array<u32>;
// The lengths of these two bindings give the number of searches and of marks.
@group(0) @binding(13) var<storage, read_write> searches: array<Search>;
// For each search and mark: the 64-bit count and load of the items between it and the mark before.
@group(0) @binding(14) var<storage, read_write> markTallies: array<array<atomic<u32>, 4>>;
// For each search: the low and high words of the four numbers of its outline.
@group(0) @binding(15) var<storage, read_write> outlines: array<array<atomic<u32>, 8>>;

// Half of a box's items may be before its first mark. With few boxes those would crowd on a few words, so a workgroup
// adds them up first: the count, and the two words of the load.
var<workgroup> firstTallies: array<array<atomic<u32>, 3>, THREADS>;

fn markCount() -> u32 {
  return arrayLength(&markTallies) / arrayLength(&searches);
}

fn addToMark(entry: u32, tally: Tally) {
  atomicAdd(&markTallies[entry][0], tally.count);
  let high = add64(vec2u(atomicAdd(&markTallies[entry][2], tally.load.x), 0), tally.load).y;
  if (high != 0) {
    atomicAdd(&markTallies[entry][3], high);
  }
}

// The first mark that an item is before; ~0 if there is none, or if the search has no need to count the item.
fn markAfter(index: u32, item: u32) -> u32 {
  let key = keys[item];
  let isDone = searches[index].countThrough - searches[index].countBefore == 1;
  if (isDone || less64(key, searches[index].low) || less64(searches[index].high, key)) {
    return ~0u;
  }
  var offset = subtract64(key, searches[index].first);
  if (searches[index].isTie != 0) {
    offset = select(~vec2u(), subtract64(vec2u(item, 0), searches[index].first), all(key == searches[index].high));
  }
  let steps = shiftRight64(offset, searches[index].shift);
  return select(select(~0u, steps.x + 1, steps.y == 0 && steps.x != ~0u), 0, i32(offset.y) < 0);
}

@compute @workgroup_size(THREADS)
fn tallyItems(thread: Thread) {
  let marks = markCount();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let index = searchOfBox[boxOf[item]];
    if (index >= arrayLength(&searches)) {
      continue;
    }
    let mark = markAfter(index, item);
    if (mark >= marks) {
      continue;
    }
    let load = integerLoad(item);
    if (mark == 0 && index < THREADS) {
      atomicAdd(&firstTallies[index][0], 1);
      atomicAdd(&firstTallies[index][2], add64(vec2u(atomicAdd(&firstTallies[index][1], load.x), 0), load).y);
    } else {
      addToMark(index * marks + mark, Tally(load, 1));
    }
  }
  workgroupBarrier();
  let count = atomicLoad(&firstTallies[thread.local][0]);
  if (count != 0) {
    let load = vec2u(atomicLoad(&firstTallies[thread.local][1]), atomicLoad(&firstTallies[thread.local][2]));
    addToMark(thread.local * marks, Tally(load, count));
  }
}

fn tallyAt(entry: u32) -> Tally {
  let load = vec2u(atomicLoad(&markTallies[entry][2]), atomicLoad(&markTallies[entry][3]));
  return Tally(load, atomicLoad(&markTallies[entry][0]));
}

fn isPastGoal(search: Search, tally: Tally) -> bool {
  return less64(search.goal, select(tally.load, vec2u(tally.count, 0), search.isByCount != 0));
}

// The search within the stretch before one of its marks, with a finer ruler across that.
fn narrowed(search: Search, mark: u32, before: Tally, through: Tally) -> Search {
  var next = search;
  next.low = add64(search.low, shiftLeft64(vec2u(mark, 0), search.shift));
  let last = add64(next.low, subtract64(shiftLeft64(vec2u(1, 0), search.shift), vec2u(1, 0)));
  next.high = select(last, search.high, less64(search.high, last));
  next.shift -= min(search.shift, countTrailingZeros(markCount()));
  next.first = add64(next.low, shiftLeft64(vec2u(1, 0), next.shift));
  next.countBefore = before.count;
  next.loadBefore = before.load;
  next.countThrough = through.count;
  next.loadThrough = through.load;
  return next;
}

// A workgroup a search, and a run of its marks a thread. It clears the tallies for the next round.
@compute @workgroup_size(THREADS)
fn narrow(@builtin(local_invocation_index) local: u32, group: Group) {
  let marks = markCount();
  let run = divideUp(marks, THREADS);
  let begin = min(local * run, marks);
  let end = min(begin + run, marks);
  for (var index = group.id.x; index < arrayLength(&searches); index += group.count.x) {
    let search = searches[index];
    var own = Tally();
    for (var mark = begin; mark < end; mark++) {
      own = addTallies(own, tallyAt(index * marks + mark));
    }
    let earlier = fromLimbs(scanGroup(local, toLimbs(own)).before);
    storageBarrier();
    var before = addTallies(Tally(search.loadBefore, search.countBefore), earlier);
    for (var mark = begin; mark < end && own.count != 0; mark++) {
      let through = addTallies(before, tallyAt(index * marks + mark));
      if (isPastGoal(search, through) && !isPastGoal(search, before)) {
        searches[index] = narrowed(search, mark, before, through);
      }
      before = through;
      for (var word = 0; word < 4; word++) {
        atomicStore(&markTallies[index * marks + mark][word], 0);
      }
    }
  }
}

// There are no 64-bit atomics, so one dispatch finds the high word of a maximum, and the next the low one.
fn raise(index: u32, number: u32, value: vec2u, word: u32) {
  let isRival = word == 1 || value.y == atomicLoad(&outlines[index][2 * number + 1]);
  // Few items raise the maximum, and the others need only read it.
  if (isRival && value[word] > atomicLoad(&outlines[index][2 * number + word])) {
    atomicMax(&outlines[index][2 * number + word], value[word]);
  }
}

fn outline(thread: Thread, word: u32) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let index = searchOfBox[boxOf[item]];
    if (index >= arrayLength(&searches)) {
      continue;
    }
    let key = keys[item];
    let isBefore = less64(key, searches[index].low);
    let isAfter = less64(searches[index].high, key);
    if (!isAfter) {
      raise(index, select(2u, 0u, isBefore), add64(key, vec2u(1, 0)), word);
    }
    if (!isBefore) {
      raise(index, select(1u, 3u, isAfter), ~key, word);
    }
  }
}

@compute @workgroup_size(THREADS)
fn outlineHighWords(thread: Thread) {
  outline(thread, 1);
}

@compute @workgroup_size(THREADS)
fn outlineLowWords(thread: Thread) {
  outline(thread, 0);
}
