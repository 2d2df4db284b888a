// What ranks send to agree on cuts, what pipelining gains, and two ranks beside Zoltan's two.
import { serialize } from 'node:v8';
import { balance, type Strategy } from 'curvecut';
import { joinGroup, linkPorts, portTransport, shardedBalance } from 'curvecut/group';
import { runZoltan } from '../peers/native.js';
import { LOADS, SHAPES, shardOf } from '../support/group-inputs.js';
import { lognormalLoads, type Points } from '../support/inputs.js';
import { against, figure, percent, printTable } from '../support/report.js';
import { hasOpenMpi, runOnRanks } from '../support/run-on-ranks.js';
import type { Suite } from '../support/suite.js';
import { checkSame } from '../support/timing.js';

const PARTS = 256;

interface Traffic {
  /** Trips up and down the tree. */
  rounds: number;
  /** By the rank that sends the most, as MPI would carry them. */
  bytes: number;
}

async function measureTraffic(points: Points, strategy: Strategy, size: number): Promise<Traffic> {
  const options = { parts: PARTS, strategy };
  const ranks = linkPorts(size).map(async (links) => {
    const transport = portTransport(links);
    const sent: Traffic = { rounds: 0, bytes: 0 };
    const send = (to: number, message: unknown): void => {
      sent.bytes += serialize(message).length;
      // The last rank is a leaf, which ends one upward transfer a round.
      if ((message as [string, number, { last?: boolean }])[2].last) sent.rounds++;
      transport.send(to, message);
    };
    const group = await joinGroup({ ...transport, send }, { waitForMembers: false });
    const { owners } = await shardedBalance(group, shardOf(points, group), options);
    transport.close();
    return { owners, ...sent };
  });
  const results = await Promise.all(ranks);
  const owners = results.flatMap((result) => Array.from(result.owners));
  checkSame('owners', owners, balance(points, options).owners);
  return { rounds: results[size - 1].rounds, bytes: Math.max(...results.map(({ bytes }) => bytes)) };
}

async function trafficTable(large: number): Promise<void> {
  const rows = [];
  const small = Math.ceil(large / 10);
  for (const [data, make] of Object.entries(SHAPES)) {
    const inputs = [small, large].map((count) => ({ ...make(count), loads: lognormalLoads(count) }));
    for (const strategy of ['shamrock', 'optimal'] as const) {
      const few = await measureTraffic(inputs[0], strategy, 4);
      const many = await measureTraffic(inputs[1], strategy, 4);
      const growth = many.bytes / few.bytes;
      rows.push({
        data,
        strategy,
        [`rounds, ${figure(small)} items`]: few.rounds,
        [`rounds, ${figure(large)}`]: many.rounds,
        [`kB, ${figure(small)}`]: few.bytes / 1000,
        [`kB, ${figure(large)}`]: many.bytes / 1000,
        'times the bytes': strategy === 'shamrock' ? against(growth, 'at most', 2) : growth,
      });
    }
  }
  printTable(`Sent by the busiest of 4 ranks to cut ${PARTS} parts, lognormal loads`, rows);
}

function pipelineTable(length: number): void {
  const rows = [2, 4].map((ranks) => {
    const [chunked, whole] = [true, false].map((inChunks) => runOnRanks(ranks, { kind: 'reduce', length, inChunks }));
    return {
      ranks,
      'pipelined ms': chunked,
      'unchunked ms': whole,
      'times faster': whole / chunked,
    };
  });
  printTable(`Sum of ${figure((8 * length) / 1e6)} MB of doubles over Open MPI, fan-out 2`, rows);
}

function migrateTable(count: number): void {
  const copy = runOnRanks(2, { kind: 'migrate', count, leaving: 'copy' });
  const rows = [0, 0.01, 0.5].map((leaving) => {
    const milliseconds = runOnRanks(2, { kind: 'migrate', count, leaving });
    return {
      leaving: percent(leaving),
      'migrate ms': milliseconds,
      'copy ms': copy,
      'times a copy': milliseconds / copy,
    };
  });
  printTable(`migrate on 2 ranks of ${figure(count)} particles of 52 bytes, beside a copy of the same arrays`, rows);
}

function ghostTable(count: number): void {
  const rows = [2, 64].map((parts) => {
    const [cut, setUp, forward, reverse] = runOnRanks<number[]>(2, { kind: 'ghosts', count, parts });
    return { parts, 'shardedBalance ms': cut, 'set-up ms': setUp, 'forward ms': forward, 'reverse ms': reverse };
  });
  printTable(`A ghost exchange of ${figure(count)} points in a periodic box on 2 ranks, 50 neighbours each`, rows);
}

function zoltanTable(count: number): void {
  const cases = [
    ['uniform', 'none', PARTS],
    ['uniform', 'lognormal', PARTS],
    ['plummer', 'none', PARTS],
    ['plummer', 'lognormal', PARTS],
    ['uniform', 'lognormal', 16 * PARTS],
  ] as const;
  const rows = cases.map(([shape, loads, parts]) => {
    const points = { ...SHAPES[shape](count), loads: LOADS[loads](count) };
    const peer = runZoltan('HSFC', points, Array(parts).fill(1), { ranks: 2 });
    const milliseconds = runOnRanks(2, { kind: 'balance', shape, count, loads, parts });
    return {
      data: shape,
      loads,
      parts,
      'curvecut ms': milliseconds,
      'Zoltan HSFC ms': peer?.milliseconds,
      'times faster': against(peer && peer.milliseconds / milliseconds, 'at least', 10),
    };
  });
  printTable(`${figure(count)} points on 2 ranks of one thread, strategy optimal`, rows);
}

const suite: Suite = async ({ maxItems = Infinity }) => {
  await trafficTable(Math.min(4e6, maxItems));
  if (!hasOpenMpi()) return;
  pipelineTable(Math.min(8e6, maxItems));
  migrateTable(Math.min(2e5, maxItems));
  ghostTable(Math.min(1e6, maxItems));
  zoltanTable(Math.min(4e6, maxItems));
};

export default suite;
