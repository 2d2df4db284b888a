// Where items are coarse, a flow leaves a part that joined or grew under its floor. This hands it blocks, emptiest part
// first: from donors that keep their own floors, and then from any that stay fuller than it. The imbalance never rises.
import type { Ranges } from '../../../core/ranges.js';
import { filtered, type Task } from '../../../core/task.js';
import { Growth } from '../../../partition/match-parts.js';
import { cutIntoBlocks, Packing } from './blocks.js';
import { loadsOf, toLayout } from './layout.js';
import { TRADE_PARTNERS } from './pack.js';
import type { Problem } from './problem.js';

/** Whether a donor can spare this much for a receiver. */
type SpareRule = (donor: number, receiver: number, size: number) => boolean;

/** Undefined if no growing part is short, or nothing more can be spared. */
export function* topUp(
  { view, limits }: Problem,
  layout: Ranges,
  growth: Uint8Array,
  budget: number,
): Task<Ranges | undefined> {
  const { floors } = limits;
  yield;
  const before = loadsOf(layout, limits.partCount);
  const short = new Set(limits.underfilled(before, growth));
  if (short.size === 0 || budget < Math.max(1, Number(view.lightest))) return undefined;
  const fullestFirst = yield* limits.fullestFirst(before);
  const receivers = (yield* filtered(fullestFirst, (part) => short.has(part))).reverse();
  const donors = fullestFirst.slice(0, 2 * receivers.length + TRADE_PARTNERS);
  const blocks = yield* cutIntoBlocks(view, layout, donors);
  const packing = new Packing(
    blocks,
    before,
    limits.capsAt(Math.max(limits.level, limits.imbalanceOf(before))),
    budget,
  );
  const { loads, owners, sizes } = packing;

  const keepsItsFloor: SpareRule = (donor, _receiver, size) => loads[donor] - size >= floors[donor];
  // A donor that is growing too must stay ahead even of what the other becomes, or they would trade for ever.
  const staysFuller: SpareRule = (donor, receiver, size) => {
    const rival = loads[receiver] + (growth[donor] === Growth.Requested ? size : 0);
    const isFuller =
      loads[donor] > size && limits.levelOf(donor, loads[donor] - size) >= limits.levelOf(receiver, rival);
    return isFuller || keepsItsFloor(donor, receiver, size);
  };
  for (const canSpare of [keepsItsFloor, staysFuller]) {
    for (const [turn, receiver] of receivers.entries()) {
      yield;
      const isShort = (): boolean => loads[receiver] < floors[receiver];
      for (let tried = 0; tried < Math.min(TRADE_PARTNERS, donors.length) && isShort(); tried++) {
        const donor = donors[(turn + tried) % donors.length];
        const isWanted = (block: number): boolean => isShort() && canSpare(donor, receiver, sizes[block]);
        for (const block of donor === receiver ? [] : packing.blocksOf(donor).slice()) {
          if (owners[block] === donor) packing.handRun(block, 1, receiver, isWanted);
        }
      }
    }
  }
  return loads.some((load, part) => load !== before[part]) ? yield* toLayout({ ...blocks, owners }, view) : undefined;
}
