// The last resort, for items too heavy to be sure of a place. If trades do not help, it packs them heaviest first, and
// pins them where they fit. The light items can then always be balanced around them.
import { sumOf } from '../../core/parts.js';
import { inSlices, isPauseDue, sorted, type Task } from '../../core/task.js';
import type { Levels } from '../../partition/levels.js';
import { RoomQueue } from '../../spatial/curve/rebalance/room-queue.js';
import { takeOwners } from './cycle.js';
import { improveLevel } from './improve.js';
import type { Job } from './job.js';
import { NO_PART } from './kernels.js';
import { fillEmptyParts } from './repair.js';
import { tradeItems } from './trade.js';

/** If no packing meets the caps, they are raised by this share, and then by twice as much each time. */
const FIRST_RAISE = 2 ** -9;

/**
 * Each item goes to the roomiest part, unless `owners` are given and it fits where it is.
 * @returns each item's part, or undefined if one does not fit
 */
function* pack(
  items: number[],
  loads: Float64Array,
  rooms: Float64Array,
  owners?: Uint16Array,
): Task<number[] | undefined> {
  const queue = yield* RoomQueue.of(rooms.length, (part) => rooms[part]);
  const parts: number[] = [];
  for (const item of items) {
    const part = owners && rooms[owners[item]] >= loads[item] ? owners[item] : queue.roomiest();
    if (part === undefined || rooms[part] < loads[item]) return undefined;
    rooms[part] -= loads[item];
    if (isPauseDue(parts.push(part))) yield;
  }
  return parts;
}

/** For the finest level, when parts are still over their caps. */
export function* packHeavyItems(job: Job, levels: Levels, pinnedLoads: Float64Array, level: number): Task<void> {
  const { space, kernels } = job;
  const owners = space.owners.slice();
  const loads = new Float64Array(owners.length);
  const pins = space.view(Uint16Array, kernels.pinsAt());
  const partLoads = job.caps.map((_, part) => kernels.loadOfPart(part));
  // While any part is overfull, some other has this much room.
  const sureRoom = Math.floor((sumOf(job.caps) - job.totalLoad) / job.caps.length) + 1;
  const found: number[] = [];
  yield* inSlices(owners.length, (first, end) => {
    for (let item = first; item < end; item++) {
      loads[item] = kernels.loadOf(item);
      if (loads[item] > sureRoom && pins[item] === NO_PART) found.push(item);
    }
  });
  const heavy = yield* sorted(found, (a, b) => loads[b] - loads[a]);
  for (let raise = 0; heavy.length > 0; raise = 2 * raise || FIRST_RAISE) {
    const raised = levels.capsAt(level * (1 + raise));
    const caps = job.caps.map((cap, part) => Math.max(cap, raised[part]));
    if (caps.every((cap, part) => partLoads[part] <= cap)) return;
    const traded = yield* tradeItems(
      job,
      loads,
      caps.map((cap, part) => cap - partLoads[part]),
    );
    if (traded) return takeOwners(job, traded);
    const rooms = () => caps.map((cap, part) => cap - pinnedLoads[part]);
    // Packing with no regard to the edges is worth it only to meet the tolerance, or for a few items.
    const mayScatter = raise === 0 || heavy.length < 8 * caps.length;
    const parts = (yield* pack(heavy, loads, rooms(), owners)) ?? (mayScatter && (yield* pack(heavy, loads, rooms())));
    if (!parts) continue;
    const packed = space.owners;
    yield* inSlices(heavy.length, (first, end) => {
      for (let at = first; at < end; at++) packed[heavy[at]] = pins[heavy[at]] = parts[at];
    });
    // This also has the pinned items surveyed again, so that refinement knows that they must stay.
    kernels.adoptOwners();
    job.caps = caps;
    yield* improveLevel(job);
    // The memory may have grown.
    const freed = space.view(Uint16Array, kernels.pinsAt());
    for (const item of heavy) freed[item] = NO_PART;
    return yield* fillEmptyParts(job);
  }
}
