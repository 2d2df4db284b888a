// Of all the cuts that reach the least bottleneck, the well-spread one that docs/strategies.md describes.
// The rule is frozen: `balance` gives the same owners in every release.
import type { CurveView } from '../../core/backend.js';
import { wholeShares } from '../../core/parts.js';
import { type Cuts, emptyCuts } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { PrefixIndex } from '../prefix-index.js';
import { optimalCaps } from './bottleneck.js';
import { Chain } from './chain.js';
import { type Pin, spread } from './spread.js';

const RESPREAD_DEPTH = 3;

function countEmpty(bounds: Float64Array): number {
  return bounds.reduce((empty, bound, cut) => (bound === bounds[cut + 1] ? empty + 1 : empty), 0);
}

/**
 * With unequal shares, parts go empty while a heavy item waits for one that is large enough. Those parts can share
 * the items before it, so the stretch that ends there is spread again, and kept if fewer parts are empty.
 */
function* spreadAroundWaits(chain: Chain, caps: bigint[], start: Pin, end: Pin, depth: number): Task<Cuts> {
  const cuts = yield* spread(chain, caps, start, end);
  const { bounds, prefixes } = cuts;
  const pinAt = (cut: number): Pin => ({ part: start.part + cut, curveIndex: bounds[cut], prefix: prefixes[cut] });
  for (let from = 0, cut = 1; depth > 0 && cut < bounds.length - 1; cut++) {
    const endsWait = bounds[cut - 1] === bounds[cut] && bounds[cut] < bounds[cut + 1];
    if (!endsWait) continue;
    const again = yield* spreadAroundWaits(chain, caps, pinAt(from), pinAt(cut), depth - 1);
    if (countEmpty(again.bounds) < countEmpty(bounds.subarray(from, cut + 1))) {
      bounds.set(again.bounds, from);
      prefixes.set(again.prefixes, from);
    }
    from = cut;
  }
  return cuts;
}

/** @param view a weighed one, whose total is positive if it has items */
export function* optimalCuts(view: CurveView, parts: readonly PlanPart[]): Task<Cuts> {
  if (view.count === 0) return emptyCuts(parts.length);
  const index = new PrefixIndex(view);
  const chain = new Chain(index, wholeShares(parts));
  const caps = yield* optimalCaps(chain);
  const end = { part: parts.length, curveIndex: index.count, prefix: index.total };
  return yield* spreadAroundWaits(chain, caps, { part: 0, curveIndex: 0, prefix: 0n }, end, RESPREAD_DEPTH);
}
