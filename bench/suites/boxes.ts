// The `boxes` strategy beside Zoltan's recursive coordinate bisection (RCB): shapes, time and memory.
import { balance, createBalancer, evaluate } from 'curvecut';
import { runZoltan } from '../peers/native.js';
import { edgeCut, neighbourEdges } from '../support/edge-cut.js';
import { measureAlone } from '../support/first-call.js';
import { cities, type Points, pointSets } from '../support/inputs.js';
import { lattice } from '../support/lattice.js';
import { against, percent, printTable } from '../support/report.js';
import { chosenNames, type Suite } from '../support/suite.js';
import { checkSame, timeWarm } from '../support/timing.js';

const boxesOf = (points: Points, parts: number) => balance(points, { parts, strategy: 'boxes' });
const equalShares = (parts: number): number[] => Array(parts).fill(1);

function shapesBesideRcb(count: number): void {
  const rows = [];
  const ratios: number[] = [];
  for (const input of ['uniform', 'Plummer', 'cities', 'postcodes'] as const) {
    const points = pointSets[input](count);
    const edges = neighbourEdges(points);
    for (const parts of [16, 64, 256]) {
      const { owners, metrics } = boxesOf(points, parts);
      const rcb = runZoltan('RCB', points, equalShares(parts), { runs: 1 })?.owners;
      const rcbImbalance = rcb && evaluate(points, rcb, parts).imbalance;
      const ratio = rcb && edgeCut(edges, owners) / edgeCut(edges, rcb);
      if (ratio) ratios.push(ratio);
      rows.push({
        input,
        parts,
        'curve, edge cut': percent(edgeCut(edges, balance(points, { parts }).owners)),
        boxes: percent(edgeCut(edges, owners)),
        RCB: rcb && percent(edgeCut(edges, rcb)),
        'boxes / RCB': against(ratio, 'at most', 1.05),
        'boxes, imbalance': metrics.imbalance.toFixed(4),
        "RCB's": rcbImbalance?.toFixed(4),
        'imbalance / RCB': against(rcbImbalance && metrics.imbalance / rcbImbalance, 'at most', 1),
      });
    }
  }
  printTable('Edge cut and imbalance', rows);
  const mean = ratios.reduce((product, ratio) => product * ratio, 1) ** (1 / ratios.length);
  console.log(`\nGeometric mean of boxes / RCB: ${against(ratios.length > 0 ? mean : undefined, 'at most', 0.93)}`);
}

function lattices(): void {
  const cases: [sides: number[], parts: number, most: number][] = [
    [[48, 48, 48], 8, 1.05 * 3 * 48 * 48],
    [[48, 48, 48], 64, 1.05 * 9 * 48 * 48],
    [[1000, 12, 5], 24, 1700],
  ];
  const units = [1, 64 / 47, 65 / 47, 0.001, 3e8];
  const rows = cases.map(([sides, parts, most]) => {
    const worst = (strategy: 'optimal' | 'boxes'): number =>
      Math.max(
        ...units.map((unit) => {
          const { items, countCut } = lattice(sides, unit);
          return countCut(balance(items, { parts, strategy }).owners);
        }),
      );
    const boxes = against(worst('boxes'), 'at most', Math.floor(most));
    return { lattice: sides.join(' x '), parts, curve: worst('optimal'), boxes };
  });
  printTable(`Edges cut in lattices, the most in ${units.length} units of length`, rows);
}

/** How many parts' bounding boxes a square of one degree around a city meets, on average. */
function boxesMet({ positions }: Points, owners: Int32Array, parts: number): number {
  const bounds = Array.from({ length: parts }, () => [Infinity, Infinity, -Infinity, -Infinity]);
  owners.forEach((owner, city) => {
    const [box, x, y] = [bounds[owner], positions[2 * city], positions[2 * city + 1]];
    bounds[owner] = [Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y)];
  });
  let met = 0;
  for (let at = 0; at < positions.length; at += 2) {
    const [x, y] = [positions[at], positions[at + 1]];
    for (const box of bounds)
      if (box[0] <= x + 0.5 && box[1] <= y + 0.5 && box[2] >= x - 0.5 && box[3] >= y - 0.5) met++;
  }
  return met / owners.length;
}

function queries(): void {
  const points = cities();
  const curve = boxesMet(points, balance(points, { parts: 64 }).owners, 64);
  const boxes = against(boxesMet(points, boxesOf(points, 64).owners, 64), 'at most', 1.5);
  printTable('Bounding boxes that a one-degree query at a city meets, 64 parts', [{ curve, boxes }]);
}

async function speed(count: number): Promise<void> {
  const balancer = await createBalancer({ backend: 'cpu' });
  const rows = [];
  for (const input of ['uniform', 'Plummer', 'Plummer with lognormal loads', 'cities', 'postcodes'] as const) {
    const points = pointSets[input](count);
    const wanted = boxesOf(points, 256).owners;
    const milliseconds = await timeWarm(
      () => balancer.balance(points, { parts: 256, strategy: 'boxes' }),
      ({ owners }) => checkSame('owners', owners, wanted),
      { runs: 15, warmUps: 10 },
    );
    const rcb = runZoltan('RCB', points, equalShares(256))?.milliseconds;
    const first = measureAlone({ input, count, parts: 256, strategy: 'boxes' });
    const [lead, bytes] = [rcb && rcb / milliseconds, first.workingBytes && first.workingBytes / wanted.length];
    const isLarge = wanted.length >= 1e6;
    rows.push({
      input,
      'warm ms': milliseconds,
      'first call ms': first.milliseconds,
      'RCB ms': rcb,
      'times faster': isLarge
        ? against(lead, 'at least', 12)
        : points.dimensions === 2
          ? against(lead, 'at least', 1)
          : lead,
      'bytes an item': isLarge ? against(bytes, 'at most', 40) : '',
    });
  }
  printTable(`256 parts, on ${balancer.info.threads} threads`, rows);
  balancer.destroy();
}

const suite: Suite = async ({ maxItems = Infinity, only }) => {
  const count = Math.min(1e6, maxItems);
  const tables = { speed, shapes: shapesBesideRcb, lattices, queries };
  for (const name of chosenNames(tables, only)) await tables[name](count);
};

export default suite;
