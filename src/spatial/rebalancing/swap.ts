// A fresh cut knows nothing of who held what. A *slot* is what it gives to the part of that index.
import { sorted, type Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';

/** How much of a slot's load a part holds now. */
export interface Overlap {
  slot: number;
  part: number;
  load: number;
}

/**
 * The part that is to have each slot, so that the largest overlaps stay where they are. Only parts of one share and
 * group swap, which keeps every level as it is.
 */
export function* swapAlike(overlaps: Overlap[], parts: readonly PlanPart[]): Task<Int32Array> {
  const [partIn, slotOf] = [Int32Array.from(parts.keys()), Int32Array.from(parts.keys())];
  const isPlaced = new Uint8Array(parts.length);
  for (const { slot, part } of yield* sorted(overlaps, (a, b) => b.load - a.load)) {
    const [other, otherSlot] = [partIn[slot], slotOf[part]];
    const areAlike = parts[part].share === parts[other].share && parts[part].group === parts[other].group;
    if (isPlaced[part] || isPlaced[other] || !areAlike) continue;
    [partIn[otherSlot], slotOf[other]] = [other, otherSlot];
    [partIn[slot], slotOf[part]] = [part, slot];
    isPlaced[part] = 1;
  }
  return partIn;
}
