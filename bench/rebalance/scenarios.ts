import { balance, type Plan, type RebalanceResult, type Result, rebalance } from 'curvecut';
import { edgeCut, neighbourEdges } from '../support/edge-cut.js';
import { type Points, seededRandom } from '../support/inputs.js';

/** The strategies whose plans differ under `rebalance`: the curve's, and the tree of boxes. */
export const STRATEGIES = ['optimal', 'boxes'] as const;
export type Strategy = (typeof STRATEGIES)[number];

export const PARTS = 256;
export const STEPS = 200;
/** Drifting particles have new neighbours at every step, and finding them is slow. */
const STEPS_BETWEEN_SEARCHES = 40;

/** The middle of a data set, and the radius of its bulk. */
export interface Extent {
  centre: number;
  radius: number;
}

function squaredDistances({ positions }: Points, [x, y, z]: number[]): Float64Array {
  const squares = new Float64Array(positions.length / 3);
  for (let item = 0, at = 0; item < squares.length; item++, at += 3) {
    const dx = positions[at] - x;
    const dy = positions[at + 1] - y;
    const dz = positions[at + 2] - z;
    squares[item] = dx * dx + dy * dy + dz * dz;
  }
  return squares;
}

/** +20% load on the tenth of the items nearest one point. */
export function spiked(points: Points, { centre, radius }: Extent): Points {
  const squares = squaredDistances(points, [centre - 0.3 * radius, centre + 0.2 * radius, centre + 0.1 * radius]);
  const edge = squares.toSorted()[Math.floor(squares.length / 10)];
  return { ...points, loads: squares.map((square) => (square < edge ? 1.2 : 1)) };
}

/** A Gaussian that doubles the load, `width` radii in deviation, on a tilted circle through the bulk. */
function heated(points: Points, { centre, radius }: Extent, width: number, step: number): Points {
  const angle = (2 * Math.PI * step) / STEPS;
  const spot = [0.6 * Math.cos(angle) + 0.2, 0.5 * Math.sin(angle), 0.3 * Math.sin(angle) + 0.05];
  const loads = squaredDistances(
    points,
    spot.map((offset) => centre + radius * offset),
  );
  const spread = 2 * (width * radius) ** 2;
  for (let item = 0; item < loads.length; item++) loads[item] = 1 + Math.exp(-loads[item] / spread);
  return { ...points, loads };
}

/** Moves each particle a step along its own straight line, a fifth of a radius at most over the whole run. */
function drifter({ positions }: Points, { radius }: Extent): () => Points {
  const random = seededRandom(9);
  const velocities = positions.map(() => ((2 * random() - 1) * 0.2 * radius) / STEPS);
  const current = positions.slice();
  return () => {
    for (let at = 0; at < current.length; at++) current[at] += velocities[at];
    return { positions: current, dimensions: 3 };
  };
}

export function changedShare(before: Int32Array, after: Int32Array): number {
  let changed = 0;
  for (let item = 0; item < after.length; item++) if (before[item] !== after[item]) changed++;
  return changed / after.length;
}

/** The mean and the greatest number of ranges, or boxes, that a part owns. */
export function countPieces({ parts, ranges, tree }: Plan): { mean: number; most: number } {
  const counts = new Uint32Array(parts.length);
  for (const piece of tree ?? ranges) if ('owner' in piece) counts[piece.owner]++;
  const all = counts.reduce((sum, count) => sum + count);
  return { mean: all / parts.length, most: counts.reduce((most, count) => Math.max(most, count)) };
}

/** Follows a travelling hot spot with `rebalance` and with fresh cuts. Moves are means; the rest, the worst step's. */
export function travel(
  strategy: Strategy,
  start: Points & { secondLoads?: 'count' },
  extent: Extent,
  width: number,
  drifts: boolean,
) {
  const advance = drifts ? drifter(start, extent) : () => start;
  const fixedEdges = drifts ? undefined : neighbourEdges(start);
  const seen = { imbalance: 1, moved: 0, freshMoved: 0, pieces: 0, mostPieces: 0, cutRatio: 0, reframes: 0 };
  let fresh = balance(heated(start, extent, width, 0), { parts: PARTS, strategy });
  let previous: Result = fresh;
  for (let step = 1; step <= STEPS; step++) {
    const items = heated(advance(), extent, width, step);
    const result: RebalanceResult = rebalance(items, { previous });
    const cut = balance(items, { parts: PARTS, strategy });
    seen.imbalance = Math.max(seen.imbalance, result.metrics.imbalance, result.metrics.secondImbalance ?? 1);
    seen.moved += changedShare(previous.owners, result.owners) / STEPS;
    seen.freshMoved += changedShare(fresh.owners, cut.owners) / STEPS;
    const pieces = countPieces(result.plan);
    seen.pieces = Math.max(seen.pieces, pieces.mean);
    seen.mostPieces = Math.max(seen.mostPieces, pieces.most);
    if (result.reframed) seen.reframes++;
    if (fixedEdges || step % STEPS_BETWEEN_SEARCHES === 0) {
      const edges = fixedEdges ?? neighbourEdges(items);
      seen.cutRatio = Math.max(seen.cutRatio, edgeCut(edges, result.owners) / edgeCut(edges, cut.owners));
    }
    [previous, fresh] = [result, cut];
  }
  return seen;
}
