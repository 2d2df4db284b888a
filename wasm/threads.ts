// The kernels for a shared memory, with a queue of tasks. The caller publishes a task in a slot, and any thread claims
// it. The caller claims tasks too, so the work ends even if no helper ever starts.
import { QUEUE, SLOT_HEADER_BYTES } from './layout';

export * from './index';

// Counts of tasks, modulo 2^32, each on its own cache line.
const PUBLISHED: usize = QUEUE;
const CLAIMED: usize = QUEUE + 64;
/** A ring of slots' addresses, by count. */
const RING: usize = QUEUE + 128;
export const MAX_SLOTS: u32 = 256;
/** Looks at the queue before a helper sleeps: some tens of microseconds, which is what waking it would take. */
const IDLE_SPINS: u32 = 50_000;

@unmanaged
class SlotHeader {
  /** 1 from when the task is published until it is done. It comes first, at the address that `busyFlagOf` gives. */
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

export function publishTask(kernel: u32, chunk: u32, slot: usize): void {
  const header = headerOf(slot);
  header.isBusy = 1;
  header.kernel = kernel;
  header.chunk = chunk;
  store<usize>((atomic.load<u32>(PUBLISHED) % MAX_SLOTS) << 2, slot, RING);
  atomic.add<u32>(PUBLISHED, 1);
  atomic.notify(PUBLISHED, 1);
}

export function countUnclaimed(): u32 {
  return atomic.load<u32>(PUBLISHED) - atomic.load<u32>(CLAIMED);
}

/** The slot of the oldest unclaimed task, which is now this thread's to do; 0 if there is none. */
export function claimTask(): usize {
  while (true) {
    const ticket = atomic.load<u32>(CLAIMED);
    if (ticket === atomic.load<u32>(PUBLISHED)) return 0;
    const slot = load<usize>((ticket % MAX_SLOTS) << 2, RING);
    if (atomic.cmpxchg<u32>(CLAIMED, ticket, ticket + 1) === ticket) return slot;
  }
}

/** `claimTask` for a helper, which waits until there is one. */
export function awaitTask(): usize {
  while (true) {
    const seen = atomic.load<i32>(PUBLISHED);
    const slot = claimTask();
    if (slot) return slot;
    let spins: u32 = 0;
    while (spins < IDLE_SPINS && atomic.load<i32>(PUBLISHED) === seen) spins++;
    if (spins === IDLE_SPINS) atomic.wait<i32>(PUBLISHED, seen, -1);
  }
}

export function finishTask(slot: usize): void {
  atomic.store<u32>(busyFlagOf(slot), 0);
  atomic.notify(busyFlagOf(slot), 1);
}
