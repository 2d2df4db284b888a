// Flow leaves a claimant short where items are coarse. This brings it nearer its floor, block by block.
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import { Growth } from '../../../partition/match-parts.js';
import { TRADE_PARTNERS } from '../../rebalancing/tuning.js';
import { cutIntoBlocks, joinBlocks } from './blocks.js';
import { loadsOf } from './layout.js';
import { Packing } from './packing.js';
import type { Problem } from './problem.js';

/** Whether a donor can spare this much for a claimant. */
type SpareRule = (donor: number, claimant: number, size: number) => boolean;

/** Undefined if no claimant is short, or nothing more can be spared. */
export function* topUp(
  { view, goals }: Problem,
  layout: Ranges,
  growth: Uint8Array,
  budget: number,
): Task<Ranges | undefined> {
  const { floors } = goals;
  const before = loadsOf(layout, goals.partCount);
  const short = new Set(goals.claimants(before, growth));
  if (short.size === 0 || budget < Math.max(1, Number(view.lightest))) return undefined;
  const fullestFirst = yield* goals.fullestFirst(before);
  const claimants = fullestFirst.filter((part) => short.has(part)).reverse();
  const donors = fullestFirst.slice(0, 2 * claimants.length + TRADE_PARTNERS);
  const blocks = yield* cutIntoBlocks(view, layout, donors);
  const packing = new Packing(blocks, before, goals.capsAt(Math.max(goals.limit, goals.imbalanceOf(before))), budget);
  const { loads, owners, sizes } = packing;

  const keepsItsFloor: SpareRule = (donor, _claimant, size) => loads[donor] - size >= floors[donor];
  // A donor that is a claimant too must stay ahead even of what the other becomes, or they would trade for ever.
  const staysFuller: SpareRule = (donor, claimant, size) => {
    const rival = loads[claimant] + (growth[donor] === Growth.Claims ? size : 0);
    const isFuller = loads[donor] > size && goals.levelOf(donor, loads[donor] - size) >= goals.levelOf(claimant, rival);
    return isFuller || keepsItsFloor(donor, claimant, size);
  };
  for (const canSpare of [keepsItsFloor, staysFuller]) {
    for (const [turn, claimant] of claimants.entries()) {
      yield;
      const isShort = (): boolean => loads[claimant] < floors[claimant];
      for (let tried = 0; tried < Math.min(TRADE_PARTNERS, donors.length) && isShort(); tried++) {
        const donor = donors[(turn + tried) % donors.length];
        const isWanted = (block: number): boolean => isShort() && canSpare(donor, claimant, sizes[block]);
        for (const block of donor === claimant ? [] : packing.blocksOf(donor).slice()) {
          if (owners[block] === donor) packing.handRun(block, 1, claimant, isWanted);
        }
      }
    }
  }
  return loads.some((load, part) => load !== before[part]) ? joinBlocks(view, blocks, owners) : undefined;
}
