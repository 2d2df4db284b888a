// Shamrock's strategy on keyed tiles, beside the C++ baseline, whose owners must be ours.
import { createBalancer } from 'curvecut';
import { runTwoSorts } from '../peers/native.js';
import { tiles } from '../support/inputs.js';
import { against, printTable } from '../support/report.js';
import type { Suite } from '../support/suite.js';
import { checkSame, timeWarm } from '../support/timing.js';
import { inSharedMemory } from '../support/workloads.js';

// A branch predictor learns one small input by heart, so small runs take many different ones in turn.
const CASES = [
  { count: 1e3, parts: 64, sets: 200, runs: 5000, peerRuns: 5000, target: 1 },
  { count: 1e3, parts: 128, sets: 200, runs: 5000, peerRuns: 5000, target: 1 },
  { count: 1e3, parts: 1024, sets: 200, runs: 2000, peerRuns: 2000, target: 0.5 },
  { count: 1e6, parts: 1024, sets: 1, runs: 21, peerRuns: 5, target: 25 },
  { count: 1e7, parts: 1024, sets: 1, runs: 7, peerRuns: 3, target: 25 },
];

const suite: Suite = async ({ maxItems = Infinity }) => {
  const balancer = await createBalancer({ backend: 'cpu' });
  const rows = [];
  for (const { count, parts, sets, runs, peerRuns, target } of CASES.filter(({ count }) => count <= maxItems)) {
    const all = tiles(count * sets);
    const slice = <T extends BigUint64Array | Int32Array>(values: T, run: number): T =>
      values.subarray((run % sets) * count, ((run % sets) + 1) * count) as T;
    const inputs = Array.from({ length: sets }, (_, set) => ({
      keys: slice(all.keys, set),
      loads: slice(all.loads, set),
    }));
    const peer = runTwoSorts(all, count, parts, peerRuns);
    const milliseconds = await timeWarm(
      (run) => balancer.balance(inputs[run % sets], { parts, strategy: 'shamrock' }),
      ({ owners }, run) => peer && checkSame('owners', owners, slice(peer.owners, run)),
      { runs, warmUps: Math.ceil(runs / 2) },
    );
    const shared = inSharedMemory({ items: inputs[0], options: { parts, strategy: 'shamrock' }, count });
    const sharedMs = await timeWarm(
      () => balancer.balance(shared.items, shared.options),
      ({ owners }) => peer && checkSame('owners', owners, slice(peer.owners, 0)),
      { runs: sets > 1 ? 0 : runs },
    );
    rows.push({
      tiles: count,
      parts,
      'curvecut ms': milliseconds,
      'C++ ms': peer?.milliseconds,
      'times faster': against(peer && peer.milliseconds / milliseconds, 'at least', target),
      'with shared arrays': sets > 1 ? '' : peer && peer.milliseconds / sharedMs,
    });
  }
  balancer.destroy();
  printTable('Keyed tiles, strategy shamrock', rows);
};

export default suite;
