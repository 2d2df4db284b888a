// The kernels for a shared memory, with a queue of tasks. The caller publishes a task in a slot, and any thread claims
// it. The caller claims tasks too, so the work ends even if no helper ever starts.
//
// Helpers serve the queue for one *shift*, which the caller begins with a message that holds the arrays they are to copy.
// A helper claims no task of a later shift, so one that is late never copies from the wrong arrays.
import { CHUNK_ITEMS, QUEUE, SLOT_HEADER_BYTES } from './layout';

export * from './index';
export * from './queries';

// Counts of tasks, modulo 2^32, each on its own cache line.
const PUBLISHED: usize = QUEUE;
const CLAIMED: usize = QUEUE + 64;
/** The number of the shift that is on. */
const SHIFT: usize = PUBLISHED + 4;
/** Changes with every task and every shift. Idle helpers watch it. */
const NEWS: usize = PUBLISHED + 8;
const SLEEPERS: usize = PUBLISHED + 12;
/** How many helpers are writing to an array outside this memory, plus BARRED once none may begin to. */
const WRITERS: usize = CLAIMED + 4;
const BARRED: u32 = 1 << 31;
/** A ring of slots' addresses, by count. */
const RING: usize = QUEUE + 128;
export const MAX_SLOTS: u32 = 256;
/** Looks at the queue before a helper sleeps: some tens of microseconds, which is what waking it would take. */
const IDLE_SPINS: u32 = 50_000;

@unmanaged
class SlotHeader {
  /** 1 from when the task is published until it is done, or 2 if the caller sleeps until then. It comes first, at the address that `busyFlagOf` gives. */
  isBusy: u32;
  /** An index into the module's exports. */
  kernel: u32;
  chunk: u32;
}

export function busyFlagOf(slot: usize): usize {
  return slot - SLOT_HEADER_BYTES;
}

function headerOf(slot: usize): SlotHeader {
  return changetype<SlotHeader>(busyFlagOf(slot));
}

export function kernelIn(slot: usize): u32 {
  return headerOf(slot).kernel;
}

export function chunkIn(slot: usize): u32 {
  return headerOf(slot).chunk;
}

/**
 * Takes a slot's cache lines back from the helper that last read them. A copy would wait for a few lines at a time,
 * which is very slow between cores that share no cache. One store to each line has many under way at once.
 */
export function touchSlot(slot: usize, bytesAnItem: u32): void {
  for (const end = slot + CHUNK_ITEMS * bytesAnItem; slot < end; slot += 64) store<u32>(slot, 0);
}

export function publishTask(kernel: u32, chunk: u32, slot: usize): void {
  const header = headerOf(slot);
  header.isBusy = 1;
  header.kernel = kernel;
  header.chunk = chunk;
  store<usize>((atomic.load<u32>(PUBLISHED) % MAX_SLOTS) << 2, slot, RING);
  atomic.add<u32>(PUBLISHED, 1);
  announce(1);
}

function announce(toWake: i32): void {
  atomic.add<u32>(NEWS, 1);
  if (atomic.load<u32>(SLEEPERS) > 0) atomic.notify(NEWS, toWake);
}

/** Sends the helpers back to wait for a message, and gives the number of the next shift. */
export function endShift(): u32 {
  const next = atomic.add<u32>(SHIFT, 1) + 1;
  announce(i32.MAX_VALUE);
  return next;
}

export function countUnclaimed(): u32 {
  return atomic.load<u32>(PUBLISHED) - atomic.load<u32>(CLAIMED);
}

/** The slot of the oldest unclaimed task, which is now this thread's to do; 0 if there is none. */
export function claimTask(shift: u32): usize {
  while (true) {
    const ticket = atomic.load<u32>(CLAIMED);
    if (ticket === atomic.load<u32>(PUBLISHED) || shift !== atomic.load<u32>(SHIFT)) return 0;
    const slot = load<usize>((ticket % MAX_SLOTS) << 2, RING);
    if (atomic.cmpxchg<u32>(CLAIMED, ticket, ticket + 1) === ticket) return slot;
  }
}

/** `claimTask` for a helper, which waits until there is one or its shift is over. It spins, and then sleeps. */
export function awaitTask(shift: u32): usize {
  while (true) {
    const seen = atomic.load<i32>(NEWS);
    const slot = claimTask(shift);
    if (slot || shift !== atomic.load<u32>(SHIFT)) return slot;
    let spins: u32 = 0;
    while (spins < IDLE_SPINS && atomic.load<i32>(NEWS) === seen) spins++;
    if (spins < IDLE_SPINS) continue;
    atomic.add<u32>(SLEEPERS, 1);
    atomic.wait<i32>(NEWS, seen, -1);
    atomic.sub<u32>(SLEEPERS, 1);
  }
}

export function finishTask(slot: usize): void {
  if (atomic.xchg<u32>(busyFlagOf(slot), 0) > 1) atomic.notify(busyFlagOf(slot), 1);
}

/** Whether the helper may write its output. Either way it must then call `endWriting`. */
export function beginWriting(): bool {
  return atomic.add<u32>(WRITERS, 1) < BARRED;
}

export function endWriting(): void {
  atomic.sub<u32>(WRITERS, 1);
}

/** After it no helper writes outside this memory again. It waits only for copies that have begun, which cannot fail. */
export function barWriting(): void {
  atomic.or<u32>(WRITERS, BARRED);
  while (atomic.load<u32>(WRITERS) !== BARRED);
}

/** The task of a pass whose input is its output. */
export function passOn(_chunk: u32, _slot: usize, _thread: u32): void {}
