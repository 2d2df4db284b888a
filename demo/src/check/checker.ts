// CPU = GPU comparisons, and a benchmark whose owners are compared too.
import { type Balancer, balance, rebalance } from 'curvecut';
import { formatCount, formatMilliseconds } from '../format.js';
import { awkwardInputs, clustered, type Input, wholeLoad, withLoads } from './inputs.js';
import { residentOwners } from './resident-run.js';

const PARTS = 37;
const TIMED_RUNS = 3;

/** The least of a few runs, after one to warm up. */
async function bestTime(run: () => Promise<unknown>): Promise<number> {
  await run();
  let best = Infinity;
  for (let round = 0; round < TIMED_RUNS; round++) {
    const start = performance.now();
    await run();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

const row = (...cells: string[]): string => cells.map((cell) => cell.padStart(10)).join('');

export class Checker {
  comparisons = 0;
  failures = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly balancers: { cpu: Balancer; gpu: Balancer },
    private readonly print: (line: string) => Promise<void>,
  ) {}

  async compare(count: number): Promise<void> {
    const { gpu } = this.balancers;
    await this.print(`\nCPU = GPU, ${formatCount(count)} items, ${PARTS} parts`);
    for (const [name, input] of Object.entries(awkwardInputs(count))) {
      const options = { parts: PARTS, strategy: 'shamrock' } as const;
      const previous = balance(input, { parts: PARTS });
      const shamrock = balance(input, options).owners;
      const shrunk = { previous, parts: PARTS - 3 };
      const inBoxes = { parts: PARTS, strategy: 'boxes' } as const;
      await this.judge(name, {
        optimal: [previous.owners, (await gpu.balance(input, { parts: PARTS })).owners],
        boxes: [balance(input, inBoxes).owners, (await gpu.balance(input, inBoxes)).owners],
        shamrock: [shamrock, (await gpu.balance(input, options)).owners],
        rebalance: [rebalance(input, shrunk).owners, (await gpu.rebalance(input, shrunk)).owners],
        resident: [shamrock, await residentOwners(this.device, input, options)],
      });
    }
  }

  async time(counts: number[]): Promise<void> {
    const { cpu } = this.balancers;
    await this.print(`\nBest of ${TIMED_RUNS}: 3D, loads, sweep, ${PARTS} parts\nCPU threads: ${cpu.info.threads}`);
    await this.print(row('items', 'CPU', 'GPU', 'resident'));
    for (const count of counts) await this.timeInput(count, withLoads(clustered(count, 3), wholeLoad));
  }

  private async timeInput(count: number, input: Input): Promise<void> {
    const options = { parts: PARTS, strategy: 'sweep' } as const;
    const times: number[] = [];
    const owners: Int32Array[] = [];
    for (const balancer of [this.balancers.cpu, this.balancers.gpu]) {
      times.push(await bestTime(() => balancer.balance(input, options)));
      owners.push((await balancer.balance(input, options)).owners);
    }
    const resident = await residentOwners(this.device, input, options, async (run) => times.push(await bestTime(run)));
    await this.print(row(formatCount(count), ...times.map(formatMilliseconds)));
    await this.judge(undefined, { GPU: [owners[0], owners[1]], resident: [owners[0], resident] });
  }

  /** Without a name, only a failure is printed. */
  private async judge(name: string | undefined, pairs: Record<string, [cpu: Int32Array, gpu: Int32Array]>) {
    const problems = Object.entries(pairs).flatMap(([path, [expected, actual]]) => {
      const item = expected.findIndex((owner, at) => owner !== actual[at]);
      return item < 0 ? [] : [`\n  ${path}: item ${item} has owner ${actual[item]}, not ${expected[item]}`];
    });
    this.comparisons += Object.keys(pairs).length;
    this.failures += problems.length;
    if (problems.length > 0) await this.print(`FAIL ${name ?? ''}${problems.join('')}`);
    else if (name) await this.print(`ok   ${name}`);
  }
}
