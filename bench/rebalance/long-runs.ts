// Many calls of `rebalance` in a row. All that they measure is counted, not timed, so the tests run them too.
import { balance, type PlanPart, type Result, rebalance } from 'curvecut';
import { type Points, seededRandom } from '../support/inputs.js';
import type { Lattice } from '../support/lattice.js';
import { countPieces, type Strategy } from './scenarios.js';

const TOLERANCE = 1.05;
const STEPS_BETWEEN_LOOKS = 100;

/** Gives the parts of the next step. `usual` is how many there were at first. */
type PartChange = (parts: PlanPart[], step: number, usual: number, random: () => number) => PlanPart[];

const join: PartChange = (parts, step) => [...parts, { id: `new ${step}`, share: 1 }];
const leave: PartChange = (parts, _step, _usual, random) => parts.toSpliced(Math.floor(random() * parts.length), 1);
const anyShare = (random: () => number): number => 0.5 + 1.5 * random();

export const PART_CHANGES = {
  'join and leave in turn': (parts, step, ...rest) => (step % 2 ? join : leave)(parts, step, ...rest),
  // The number of parts wanders, and stays within a quarter of the usual.
  'join or leave at random': (parts, step, usual, random) =>
    (random() < 0.5 + (2 * (usual - parts.length)) / usual ? join : leave)(parts, step, usual, random),
  'one share changes': (parts, _step, _usual, random) => {
    const changed = Math.floor(random() * parts.length);
    return parts.with(changed, { id: parts[changed].id, share: anyShare(random) });
  },
  'all shares change': (parts, _step, _usual, random) => parts.map(({ id }) => ({ id, share: anyShare(random) })),
} satisfies Record<string, PartChange>;

/** A square or cube under a Gaussian that doubles the load, on a tilted circle that it goes round in a `turn` of 1. */
export function withHotSpot({ positions, dimensions }: Points, turn: number): Points {
  const side = positions[positions.length - 1] + 1;
  const angle = 2 * Math.PI * turn;
  const spot = [Math.cos(angle), Math.sin(angle), Math.sin(angle) / 2].map((wave) => side * (0.5 + 0.3 * wave));
  const loads = new Float64Array(positions.length / dimensions).map((_, item) => {
    let square = 0;
    for (let axis = 0; axis < dimensions; axis++) square += (positions[item * dimensions + axis] - spot[axis]) ** 2;
    return 1 + Math.exp(-square / (2 * (0.15 * side) ** 2));
  });
  return { positions, dimensions, loads };
}

/** The share of the load that any method must move, to empty the parts that leave and fill those that grow. */
function leastMoved({ plan, partLoads, metrics }: Result, parts: PlanPart[]): number {
  const total = metrics.mean * plan.parts.length;
  const before = new Map(plan.parts.map(({ id, share }, part) => [id, { share, held: partLoads[part] / total }]));
  const shareSum = parts.reduce((sum, { share }) => sum + share, 0);
  let [toShed, toFill] = [1, 0];
  for (const { id, share } of parts) {
    const { held = 0, share: had = 0 } = before.get(id) ?? {};
    toShed -= Math.min(held, (TOLERANCE * share) / shareSum);
    if (share > had) toFill += Math.max(0, share / shareSum / TOLERANCE - held);
  }
  return Math.max(toShed, toFill);
}

/** Moves are over the whole run, and the shape is the worst of every hundredth step. */
export function changeParts(
  strategy: Strategy,
  { items, countCut }: Lattice,
  usual: number,
  change: PartChange,
  steps: number,
) {
  const random = seededRandom(17);
  const seen = { imbalance: 1, pieces: 0, mostPieces: 0, cutRatio: 0 };
  let previous: Result = balance(items, { parts: usual, strategy });
  let [moved, least] = [0, 0];
  for (let step = 1; step <= steps; step++) {
    const parts = change(previous.plan.parts, step, usual, random);
    const result = rebalance(items, { previous, parts });
    least += leastMoved(previous, parts);
    moved += result.moves.share;
    seen.imbalance = Math.max(seen.imbalance, result.metrics.imbalance);
    previous = result;
    if (step % STEPS_BETWEEN_LOOKS !== 0) continue;
    const cutRatio = countCut(result.owners) / countCut(balance(items, { parts, strategy }).owners);
    seen.cutRatio = Math.max(seen.cutRatio, cutRatio);
    const pieces = countPieces(result.plan);
    seen.pieces = Math.max(seen.pieces, pieces.mean);
    seen.mostPieces = Math.max(seen.mostPieces, pieces.most);
  }
  return { ...seen, movedRatio: moved / least };
}

/** A hot spot goes a quarter of the way round in 100 calls on 32 parts. */
export function drift(strategy: Strategy, { items }: Lattice, target: number) {
  const seen = { imbalance: 1, movingCalls: 0, moved: 0 };
  let previous: Result = balance(withHotSpot(items, 0), { parts: 32, strategy });
  for (let step = 1; step <= 100; step++) {
    const result = rebalance(withHotSpot(items, step / 400), { previous, target });
    seen.imbalance = Math.max(seen.imbalance, result.metrics.imbalance);
    seen.movingCalls += Math.sign(result.moves.item.length);
    seen.moved += result.moves.share;
    previous = result;
  }
  return seen;
}

/** A hot spot goes most of the way round in 20 calls, on 8 nodes of 4 parts that may or may not be named as groups. */
export function onNodes(strategy: Strategy, { items: points, countCut }: Lattice, areNamed: boolean) {
  const nodeOf = (part: number): number => part >> 2;
  const parts = Array.from({ length: 32 }, (_, id) => ({
    id: String(id),
    ...(areNamed && { group: `node ${nodeOf(id)}` }),
  }));
  const cutBetween = ({ owners }: Result): number => countCut(owners.map(nodeOf));
  const seen = { imbalance: 1, moved: 0, cutRatio: 0, meanCutRatio: 0 };
  let previous: Result = balance(withHotSpot(points, 0), { parts, strategy });
  for (let step = 1; step <= 20; step++) {
    const items = withHotSpot(points, step / 25);
    const result = rebalance(items, { previous });
    seen.imbalance = Math.max(seen.imbalance, result.metrics.imbalance);
    seen.moved += result.moves.share / 20;
    seen.cutRatio = cutBetween(result) / cutBetween(balance(items, { parts, strategy }));
    seen.meanCutRatio += seen.cutRatio / 20;
    previous = result;
  }
  return seen;
}
