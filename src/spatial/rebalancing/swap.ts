// A fresh cut knows nothing of who held what. A *slot* is what it gives to the part of that index.
import { columnOf, isPauseDue, sorted, type Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import type { Overlap } from '../../partition/assignment.js';

/**
 * The part that is to have each slot, so that the largest overlaps stay where they are. Only parts of one share and
 * group swap, which keeps every level as it is.
 */
export function* swapAlike(overlaps: Overlap[], parts: readonly PlanPart[]): Task<Int32Array> {
  const partIn = yield* columnOf(parts.length, (part) => part);
  const slotOf = partIn.slice();
  const isPlaced = new Uint8Array(parts.length);
  const largestFirst = yield* sorted(overlaps, (a, b) => b.load - a.load);
  for (let at = 0; at < largestFirst.length; at++) {
    if (isPauseDue(at)) yield;
    const { slot, part } = largestFirst[at];
    const [other, otherSlot] = [partIn[slot], slotOf[part]];
    const areAlike = parts[part].share === parts[other].share && parts[part].group === parts[other].group;
    if (isPlaced[part] || isPlaced[other] || !areAlike) continue;
    [partIn[otherSlot], slotOf[other]] = [other, otherSlot];
    [partIn[slot], slotOf[part]] = [part, slot];
    isPlaced[part] = 1;
  }
  return partIn;
}
