// Gives each rank those zones of other ranks that may be near its items. Zones travel only between neighbours.
//
// 1. All ranks learn a few *hulls* of each rank, which are boxes around its zones.
// 2. Of two ranks, the one with the wider hulls sends its zones that are near the other's hulls.
// 3. The other answers with its zones that are near those. A wide hull, around sparse items or a large radius, may take
//    in many ranks, and all of their zones would come if the hull alone decided.
//    With the answers go the zones that are near a rank's regions, which hold all its items that lie in no zone.
import { BOX_WORDS, TAG } from '../../backend/ghost-kernels.js';
import { runAsync, type Task } from '../../core/task.js';
import type { ShareZones } from '../../ghosts/ghosts-task.js';
import { WordList } from '../../ghosts/word-list.js';
import { reachOf, ZoneSearch } from '../../ghosts/zone-search.js';
import { joinBoxes } from '../../ghosts/zones.js';
import type { FrameLattice } from '../../space/lattice.js';
import type { Session } from '../messaging/session.js';
import { exchange, type Routes, routesToRanks } from './exchange.js';

/** More would follow a rank in many pieces more closely, but every rank gets those of every other. */
const HULLS_A_RANK = 8;
const LEAST_ZONES_A_HULL = 4;

/** A route for each of this rank's zones to each rank that has a target near it. A target's tag is its rank, or -1. */
function* routesToNear(search: ZoneSearch, targets: Int32Array, size: number): Task<Routes> {
  const [zones, ranks] = [new WordList(), new WordList()];
  yield* search.takeZones(targets, size);
  yield* search.visitBoxes((zone, { words, first, count }) => {
    for (let at = first, last = -1; at < first + count; at++) {
      const rank = search.destinations.parts.words[search.destinationOf(words[at])];
      if (rank === last) continue;
      zones.push(zone);
      ranks.push(rank);
      last = rank;
    }
  });
  const { order, starts } = yield* routesToRanks(ranks.view(), size);
  return { order: order.map((pair) => zones.words[pair]), starts };
}

/** For each rank: itself if it is to be asked by this one, and otherwise -1. */
function ranksToAsk(hulls: Int32Array, { rank, size }: Session): Int32Array {
  const reaches = new Float64Array(size);
  for (let at = 0; at < hulls.length; at += BOX_WORDS) {
    reaches[hulls[at + TAG]] = Math.max(reaches[hulls[at + TAG]], reachOf(hulls, at));
  }
  return Int32Array.from(reaches, (reach, other) => ((reach - reaches[rank] || other - rank) < 0 ? other : -1));
}

/** The zones' tags are ranks. */
export function zoneSharer(session: Session, lattice: FrameLattice, signal: AbortSignal | undefined): ShareZones {
  const { rank, size } = session;
  const otherRanks = new Int32Array(size).map((_, other) => (other === rank ? -1 : other));
  return async (own, regions) => {
    const sendToNear = async (targets: Int32Array[], ranks: Int32Array): Promise<Int32Array> => {
      const finding = ZoneSearch.over(own, lattice, function* (search) {
        return yield* routesToNear(search, yield* joinBoxes(own.length > 0 ? targets : [], ranks), size);
      });
      const { columns } = await exchange(session, await runAsync(finding, signal), [{ values: own, width: BOX_WORDS }]);
      return columns[0] as Int32Array;
    };
    const hullCount = Math.min(HULLS_A_RANK, Math.ceil(own.length / BOX_WORDS / LEAST_ZONES_A_HULL));
    const ownHulls = await runAsync(
      ZoneSearch.over(own, lattice, (search) => search.hulls(hullCount)),
      signal,
    );
    const hulls = await session.concatenate('the hulls of the ranks', ownHulls);
    if (hulls.length === 0) return [];
    const asked = await sendToNear([hulls], ranksToAsk(hulls, session));
    return [asked, await sendToNear([asked, regions], otherRanks)];
  };
}
