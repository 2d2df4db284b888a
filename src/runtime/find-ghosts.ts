import { runSync } from '../core/task.js';
import type { PositionedItems } from '../core/types.js';
import { openGhostsOnCpu } from '../cpu/ghosts.js';
import { ghostsTask } from '../ghosts/ghosts-task.js';
import { checkGhostQuery } from '../ghosts/query.js';
import type { GhostOptions, Ghosts, Ownership } from '../ghosts/types.js';

/**
 * For each part, every item or periodic image of one that is within the radius of an item that the part owns, other
 * than its own items as they are given. It lists a few more than that, and never fewer.
 */
export function findGhosts(items: PositionedItems, ownership: Ownership, options: GhostOptions): Ghosts {
  return runSync(ghostsTask(openGhostsOnCpu, checkGhostQuery(items, ownership, options)));
}
