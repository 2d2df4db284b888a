import { spawnSync } from 'node:child_process';
import { build, runOnFiles } from '../peers/native.js';
import { checkSame, median } from '../support/timing.js';

/** Enough for a card's clocks to rise in the first half of them. The warm-ups are those of the CUB driver. */
export const CUB_RUNS = { runs: 61, warmUps: 3 };

/** CUB is tuned for each architecture, so it is built for all the major ones. */
export function buildCub(): string | undefined {
  return build('cub-sort-scan.cu', 'nvcc', ['-std=c++17', '-arch=all-major'], "CUDA's nvcc");
}

/** Median milliseconds on the first NVIDIA card. The packed benchmark names a ready binary in CURVECUT_CUB. */
export function timeCub(
  { keys, loads }: { keys: BigUint64Array; loads: BigUint64Array },
  wantedOrder: Uint32Array,
): { sort: number; scan: number } | undefined {
  if (!process.env.CURVECUT_CUB && spawnSync('nvidia-smi', ['--list-gpus']).status !== 0) {
    console.log('\nMissing peer: CUB needs an NVIDIA card, and nvidia-smi finds none.');
    return undefined;
  }
  const binary = process.env.CURVECUT_CUB ?? buildCub();
  if (!binary) return undefined;
  let run: ReturnType<typeof runOnFiles>;
  try {
    run = runOnFiles([binary, String(CUB_RUNS.runs)], [keys, loads]);
  } catch (error) {
    console.log(`\nMissing peer: CUB did not run. ${String(error).trim().split('\n').at(-1)}`);
    return undefined;
  }
  checkSame("CUB's order", run.owners, wantedOrder);
  const times = (column: number): number => median(run.numbers.filter((_, index) => index % 2 === column));
  return { sort: times(0), scan: times(1) };
}
