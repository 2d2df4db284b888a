// Where none of a part's blocks fits any room, it gives one to a partner and takes back a lighter one, or several.
import { LEAST_TRADE, TRADE_OFFERS, TRADE_PARTNERS } from '../../rebalancing/tuning.js';
import type { Packing } from './packing.js';

interface Trade {
  given: number;
  taken: number[];
  /** How much of its excess the part is rid of. */
  gain: number;
}

/** The trade with one partner that gains most, of those that leave the partner under its cap. */
function bestTrade(packing: Packing, excess: number, offered: number[], partner: number): Trade | undefined {
  const { sizes, rooms, budget } = packing;
  let best: Trade | undefined;
  for (const given of offered) {
    const leastTaken = sizes[given] - rooms[partner];
    const consider = (taken: number[], load: number): void => {
      const gain = Math.min(sizes[given] - load, excess);
      const isAllowed = load >= leastTaken && sizes[given] + load <= budget;
      if (isAllowed && gain > (best?.gain ?? LEAST_TRADE * excess)) best = { given, taken, gain };
    };
    // Each of the partner's blocks alone, and then as many from its start as it takes.
    const several: number[] = [];
    let load = 0;
    for (const block of packing.blocksOf(partner)) {
      if (sizes[block] >= leastTaken && sizes[block] < sizes[given]) consider([block], sizes[block]);
      if (load >= leastTaken || load + sizes[block] >= sizes[given]) continue;
      several.push(block);
      load += sizes[block];
    }
    consider(several, load);
  }
  return best;
}

/** Trades with the first of the partners that it can, and returns whether there was one. */
export function trade(packing: Packing, part: number, partners: number[]): boolean {
  const { rooms, sizes } = packing;
  const bySize = packing.blocksOf(part).toSorted((a, b) => sizes[a] - sizes[b]);
  // An even spread of sizes, with the heaviest among them.
  const offered = bySize.filter((_, at) => (bySize.length - 1 - at) % Math.ceil(bySize.length / TRADE_OFFERS) === 0);
  let tried = 0;
  for (const partner of partners) {
    if (rooms[partner] <= 0) continue;
    if (tried++ === TRADE_PARTNERS) break;
    const best = bestTrade(packing, -rooms[part], offered, partner);
    if (!best) continue;
    for (const block of best.taken) packing.move(block, part);
    packing.move(best.given, partner);
    return true;
  }
  return false;
}
