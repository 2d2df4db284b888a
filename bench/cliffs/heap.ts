// Calls on a small fraction of the most parts allowed, each in a process with that fraction of Node's default heap.
// One that needs more would end a process at the limit, and fails here.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { balance, rebalance, type Strategy } from 'curvecut';
import { MAX_PARTS, MAX_REBALANCED_BOXES } from '../../src/core/limits.js';
import type { Cliff } from '../support/cliff.js';
import { lognormalLoads, uniform } from '../support/inputs.js';

const FRACTION = 1 / 64;
const DEFAULT_HEAP_MB = 4096;
/** For the code, which does not shrink with the parts. */
const FIXED_HEAP_MB = 12;
const ITEMS_A_PART = 16;
const MOST_PARTS = { optimal: MAX_PARTS, boxes: MAX_REBALANCED_BOXES };

const self = fileURLToPath(import.meta.url);

const inGroups = (count: number) =>
  Array.from({ length: count }, (_, part) => ({ id: `${part}`, share: 1 + (part % 3), group: `${part >> 3}` }));

/** A quarter of the parts are new and all loads change, so nearly every part gives or takes. */
function timeHere(strategy: Strategy, parts: number): number {
  const points = uniform(ITEMS_A_PART * parts);
  const previous = balance(points, { parts: inGroups(0.75 * parts), strategy });
  const loads = lognormalLoads(ITEMS_A_PART * parts).map((load) => load ** 0.25);
  const start = performance.now();
  rebalance({ ...points, loads }, { previous, parts: inGroups(parts) });
  return performance.now() - start;
}

function timeWithHeap(megabytes: number, strategy: string, parts: number): number {
  const flags = [...process.execArgv, `--max-old-space-size=${megabytes}`, self, strategy, `${parts}`];
  return Number(execFileSync(process.execPath, flags, { encoding: 'utf8' }));
}

const cliff: Cliff = async (maxItems) =>
  Object.entries(MOST_PARTS).map(([strategy, most]) => {
    const parts = Math.min(FRACTION * most, Math.ceil(maxItems / ITEMS_A_PART));
    const megabytes = FIXED_HEAP_MB + FRACTION * DEFAULT_HEAP_MB;
    return {
      name: `rebalance of ${strategy} in ${megabytes} MB of heap`,
      items: ITEMS_A_PART * parts,
      parts,
      milliseconds: timeWithHeap(megabytes, strategy, parts),
      beside: `${DEFAULT_HEAP_MB} MB`,
      besideMs: timeWithHeap(DEFAULT_HEAP_MB, strategy, parts),
    };
  });

export default cliff;

if (process.argv[1] === self) console.log(timeHere(process.argv[2] as Strategy, Number(process.argv[3])));
