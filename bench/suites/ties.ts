// What it costs to keep together the items that share a spot.
import { balance, rebalance, type Ties } from 'curvecut';
import { changedShare } from '../rebalance/scenarios.js';
import { lognormalLoads, uniform } from '../support/inputs.js';
import { against, percent, printTable } from '../support/report.js';
import type { Suite } from '../support/suite.js';
import { checkSame, timeWarm } from '../support/timing.js';

const PARTS = 256;

interface Case {
  call: 'balance' | 'rebalance';
  /** About how many items share each spot. */
  onASpot: number;
  loads: 'none' | 'lognormal' | 'half are zero';
}

const casesFor = (count: number): Case[] => [
  { call: 'balance', onASpot: 16, loads: 'none' },
  { call: 'balance', onASpot: 16, loads: 'lognormal' },
  { call: 'balance', onASpot: 16, loads: 'half are zero' },
  { call: 'balance', onASpot: Math.ceil(count / 9), loads: 'lognormal' },
  { call: 'balance', onASpot: 1, loads: 'none' },
  { call: 'balance', onASpot: 1, loads: 'lognormal' },
  { call: 'rebalance', onASpot: 16, loads: 'none' },
  { call: 'rebalance', onASpot: 16, loads: 'lognormal' },
  { call: 'rebalance', onASpot: 1, loads: 'lognormal' },
];

async function measure(count: number, { call, onASpot, loads: kind }: Case) {
  const side = Math.ceil(Math.sqrt(count / onASpot));
  const positions = uniform(count, 2).positions.map((value) => (onASpot > 1 ? Math.floor(value * side) : value));
  const loads =
    kind === 'none'
      ? undefined
      : lognormalLoads(count).map((load, item) => (kind === 'lognormal' || item % 2 ? load : 0));
  const items = { positions, dimensions: 2 as const, loads };
  const reversed = {
    ...items,
    positions: positions.map((_, at) => positions[positions.length - 2 - at + 2 * (at % 2)]),
    loads: loads?.toReversed(),
  };
  // The previous plan is for other loads, so the real ones give `rebalance` an excess to move.
  const { plan } = balance(
    { ...items, loads: loads ? undefined : lognormalLoads(count) },
    { parts: PARTS, ties: 'together' },
  );

  const under = async (ties: Ties) => {
    const run = (given: typeof items) =>
      call === 'balance'
        ? balance(given, { parts: PARTS, ties })
        : rebalance(given, { previous: { plan }, tolerance: 1.01, ties });
    const { owners, metrics } = run(items);
    const milliseconds = await timeWarm(
      () => run(items),
      (result) => checkSame('owners', result.owners, owners),
    );
    return {
      milliseconds,
      imbalance: metrics.imbalance,
      changed: changedShare(owners, run(reversed).owners.reverse()),
    };
  };
  const [split, together] = [await under('split'), await under('together')];
  return {
    call,
    'items a spot': onASpot,
    loads: kind,
    'split ms': split.milliseconds,
    'together ms': together.milliseconds,
    ratio: against(together.milliseconds / split.milliseconds, 'at most', 2),
    'imbalance, split': split.imbalance,
    'imbalance, together': together.imbalance,
    'moved by reversing, split': percent(split.changed),
    'moved by reversing, together': percent(together.changed),
  };
}

const suite: Suite = async ({ maxItems = Infinity }) => {
  const count = Math.min(1e6, maxItems);
  const rows = [];
  for (const each of casesFor(count)) rows.push(await measure(count, each));
  printTable(`Ties among ${count.toLocaleString('en-US')} items on ${PARTS} parts, one thread`, rows);
};

export default suite;
