// Of all the cuts that reach the least bottleneck, the well-spread one that docs/strategies.md describes.
// The rule is frozen: `balance` gives the same owners in every release.
import type { CurveView } from '../../core/backend.js';
import { type Cuts, emptyCuts } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { leastBottleneck } from './bottleneck.js';
import { Chain } from './chain.js';
import { capacityAt, capsAt, sharesOf } from './shares.js';
import { type Limits, type Pin, spread } from './spread.js';

const RESPREAD_DEPTH = 3;

function countEmpty(bounds: Float64Array): number {
  return bounds.reduce((empty, bound, cut) => (bound === bounds[cut + 1] ? empty + 1 : empty), 0);
}

/**
 * With unequal shares, parts go empty while a heavy item waits for one that is large enough. Those parts can share
 * the items before it, so the stretch that ends there is spread again, and kept if fewer parts are empty.
 */
function* spreadAroundWaits(chain: Chain, limits: Limits, start: Pin, end: Pin, depth: number): Task<Cuts> {
  const cuts = yield* spread(chain, limits, start, end);
  const { bounds, prefixes } = cuts;
  const pinAt = (cut: number): Pin => ({ part: start.part + cut, curveIndex: bounds[cut], prefix: prefixes[cut] });
  for (let from = 0, cut = 1; depth > 0 && cut < bounds.length - 1; cut++) {
    const endsWait = bounds[cut - 1] === bounds[cut] && bounds[cut] < bounds[cut + 1];
    if (!endsWait) continue;
    const again = yield* spreadAroundWaits(chain, limits, pinAt(from), pinAt(cut), depth - 1);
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
  const shares = sharesOf(parts);
  const chain = new Chain(view, shares);
  const bottleneck = yield* leastBottleneck(chain);
  const limits = { caps: capsAt(shares, bottleneck), capacity: capacityAt(shares, bottleneck) };
  const end = { part: parts.length, curveIndex: view.count, prefix: view.total };
  return yield* spreadAroundWaits(chain, limits, { part: 0, curveIndex: 0, prefix: 0n }, end, RESPREAD_DEPTH);
}
