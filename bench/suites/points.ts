// `optimal` on positions, on the CPU, beside Zoltan and flatbush.
import { type Balancer, createBalancer, evaluate } from 'curvecut';
import Flatbush from 'flatbush';
import { runZoltan } from '../peers/native.js';
import { checkerFor } from '../support/check-cuts.js';
import { edgeCut, neighbourEdges } from '../support/edge-cut.js';
import { measureAlone } from '../support/first-call.js';
import { inPrecision, PRECISIONS, type Precision, pointSets, roundedTo, uniform } from '../support/inputs.js';
import { against, type Cell, percent, printTable, type Row, startTable } from '../support/report.js';
import { chosenNames, type Suite } from '../support/suite.js';
import { runsFor, timeWarm } from '../support/timing.js';
import { inSharedMemory } from '../support/workloads.js';

interface Case {
  input: keyof typeof pointSets;
  parts: number;
  uneven?: boolean;
  /** How many times faster than HSFC a warm call should be. A case with a target runs in each precision. */
  target?: number;
}

const CASES: Case[] = [
  { input: 'uniform', parts: 256, target: 45 },
  { input: 'Plummer', parts: 256, target: 45 },
  { input: 'Plummer with lognormal loads', parts: 256, target: 35 },
  { input: 'duplicates', parts: 256 },
  { input: 'sorted', parts: 256 },
  { input: 'cities', parts: 16 },
  { input: 'cities', parts: 256, target: 15 },
  { input: 'cities', parts: 256, uneven: true },
  { input: 'postcodes', parts: 1024 },
];
const FIRST_CALL_TARGET = 10;

function prepare({ input, parts: partCount, uneven }: Case, precision: Precision, count: number) {
  const points = roundedTo(pointSets[input](count), precision);
  const shares = Array.from({ length: partCount }, (_, part) => (uneven ? 1 + (part % 4) : 1));
  const parts = uneven ? shares.map((share, part) => ({ id: `${part}`, share })) : partCount;
  const items = points.positions.length / points.dimensions;
  return { points, shares, parts, name: { input, items, parts: uneven ? `${partCount} uneven` : partCount } };
}

async function timeCase(balancer: Balancer, each: Case, precision: Precision, count: number): Promise<Row> {
  const { input, target } = each;
  const { points, shares, parts, name } = prepare(each, precision, count);
  const items = inPrecision(points, precision);
  const check = checkerFor(points, parts);
  const milliseconds = await timeWarm(() => balancer.balance(items, { parts }), check, runsFor(name.items));
  const shared = inSharedMemory({ items, options: { parts }, count: name.items });
  const sharedMs = await timeWarm(() => balancer.balance(shared.items, shared.options), check, runsFor(name.items));
  const firstMs = measureAlone({ input, precision, count, parts: each.parts }).milliseconds;
  const hsfc = runZoltan('HSFC', points, shares)?.milliseconds;
  const [lead, sharedLead, firstLead] = [milliseconds, sharedMs, firstMs].map((ours) => hsfc && hsfc / ours);
  return {
    ...name,
    arrays: precision,
    'warm ms': milliseconds,
    'shared arrays ms': sharedMs,
    'first call ms': firstMs,
    'HSFC ms': hsfc,
    'times faster': target ? against(lead, 'at least', target) : lead,
    'with shared arrays': sharedLead,
    'on a first call': target && name.items >= 1e6 ? against(firstLead, 'at least', FIRST_CALL_TARGET) : firstLead,
  };
}

async function speed(balancer: Balancer, count: number): Promise<void> {
  const print = startTable(`Time beside Zoltan's HSFC on one rank, with curvecut on ${balancer.info.threads} threads`);
  for (const each of CASES) {
    for (const precision of each.target ? PRECISIONS : (['float64'] as const)) {
      print(await timeCase(balancer, each, precision, count));
    }
  }
}

async function quality(balancer: Balancer, count: number): Promise<void> {
  const print = startTable('Imbalance / edge cut');
  for (const each of CASES) {
    const { points, shares, parts, name } = prepare(each, 'float64', count);
    const edges = neighbourEdges(points);
    const judge = (owners: Int32Array | undefined): Cell =>
      owners && `${evaluate(points, owners, parts).imbalance.toFixed(3)} / ${percent(edgeCut(edges, owners))}`;
    const { owners, metrics } = await balancer.balance(points, { parts });
    print({
      ...name,
      'lower bound': metrics.lowerBound.toFixed(3),
      curvecut: judge(owners),
      HSFC: judge(runZoltan('HSFC', points, shares, { runs: 1 })?.owners),
      RCB: judge(runZoltan('RCB', points, shares, { runs: 1 })?.owners),
    });
  }
}

async function besideFlatbush(balancer: Balancer, count: number): Promise<void> {
  const points = uniform(count, 2);
  const { positions } = points;
  const buildIndex = (): Flatbush => {
    const index = new Flatbush(count);
    for (let at = 0; at < positions.length; at += 2) index.add(positions[at], positions[at + 1]);
    index.finish();
    return index;
  };
  const checkIndex = (index: Flatbush): void => {
    if (index.neighbors(positions[0], positions[1], 1)[0] !== 0) throw new Error('flatbush lost a point');
  };
  const peer = await timeWarm(buildIndex, checkIndex, { runs: 5, warmUps: 2 });
  const ours = await timeWarm(() => balancer.balance(points, { parts: 256 }), checkerFor(points, 256), { runs: 15 });
  printTable("2D points on 256 parts, beside flatbush's index build", [
    { items: count, 'curvecut ms': ours, 'flatbush ms': peer, 'times faster': against(peer / ours, 'at least', 5) },
  ]);
}

const suite: Suite = async ({ maxItems = Infinity, only }) => {
  const balancer = await createBalancer({ backend: 'cpu' });
  const tables = { speed, quality, flatbush: besideFlatbush };
  for (const name of chosenNames(tables, only)) await tables[name](balancer, Math.min(1e6, maxItems));
  balancer.destroy();
};

export default suite;
