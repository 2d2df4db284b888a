// Keys to owners with everything already on the device, beside CUB; and the full sort beside PlayCanvas's.
import { prepareBalance } from 'curvecut/gpu';
import { tiles } from '../support/inputs.js';
import { against, printTable } from '../support/report.js';
import { checkSame } from '../support/timing.js';
import { bufferOf, contentsOf, submitted } from './buffers.js';
import { CUB_RUNS, timeCub } from './cub.js';
import { timeIn, timeOnDevice } from './meter.js';
import { timePlayCanvas } from './playcanvas.js';
import { bytesHeld, type Rig, runsFor, stageCells } from './rig.js';
import { bytesMoved } from './traffic.js';

const OPTIONS = { parts: 1024, strategy: 'shamrock' } as const;
const KEY_BITS = 63;

type Tiles = ReturnType<typeof tiles>;

/** Its time on the device's clock, and a run of it by stage. Both must give the CPU's result. */
async function measure(rig: Rig, items: Tiles, order: boolean) {
  const { device } = rig;
  const count = items.keys.length;
  const wanted = await rig.cpu.balance(items, { ...OPTIONS, order });
  const prepared = await prepareBalance(device, { maxCount: count, ...OPTIONS });
  const [keys, loads, owners, sorted] = [items.keys, items.loads, count * 4, count * 4].map((contents) => ({
    buffer: bufferOf(device, contents),
  }));
  const recording = {
    count,
    keys,
    loads: { ...loads, format: 'u64' as const },
    owners,
    order: order ? sorted : undefined,
  };
  const record = (encoder: GPUCommandEncoder): void => prepared.record(encoder, recording);
  const checked = async <T>(timed: () => Promise<T>): Promise<T> => {
    await submitted(device, (encoder) => [owners, sorted].map(({ buffer }) => encoder.clearBuffer(buffer)));
    const result = await timed();
    checkSame('recorded owners', await contentsOf(device, owners.buffer, Int32Array), wanted.owners);
    if (wanted.order) checkSame('recorded order', await contentsOf(device, sorted.buffer, Uint32Array), wanted.order);
    return result;
  };

  const runs = rig.software ? runsFor(rig, count) : CUB_RUNS;
  const milliseconds = await checked(() => timeOnDevice(device, record, runs));
  const reading = await checked(() => rig.meter.read(() => submitted(device, record)));
  const held = bytesHeld(rig);
  prepared.destroy();
  for (const { buffer } of [keys, loads, owners, sorted]) buffer.destroy();
  return { milliseconds, reading, held };
}

export async function benchCub(rig: Rig): Promise<void> {
  const count = rig.maxItems;
  const items = tiles(count);
  const { milliseconds, reading, held } = await measure(rig, items, false);
  printTable(`Keys to owners: a recorded balance of tiles on 1,024 parts with shamrock. ${rig.caption}`, [
    {
      items: count,
      'whole ms': milliseconds,
      dispatches: reading.dispatches,
      'B/item moved': bytesMoved(reading, count, { position: 0, load: 8 }),
      'B/item held': held / count,
      ...stageCells(reading),
    },
  ]);

  const { order } = await rig.cpu.balance(items, { parts: 1, order: true });
  const cub = timeCub(items, order as Uint32Array);
  // A ratio between a card and a software adapter would mean nothing.
  const peer = rig.software ? undefined : cub;
  printTable(`The same beside CUB, each on the device's clock from first to last kernel. ${rig.caption}`, [
    {
      items: count,
      'curvecut ms': milliseconds,
      'CUB sort ms': cub?.sort,
      'CUB scan ms': cub?.scan,
      'over sort and scan': against(peer && milliseconds && milliseconds / (peer.sort + peer.scan), 'at most', 2),
      'over the sort alone': against(peer && milliseconds && milliseconds / peer.sort, 'at most', 1),
    },
  ]);
}

export async function benchSort(rig: Rig): Promise<void> {
  const count = Math.min(rig.software ? 1e6 : 1e7, rig.maxItems);
  const items = tiles(count);
  const ours = timeIn((await measure(rig, items, true)).reading, ['sort']);
  const lowWords = new Uint32Array(items.keys.buffer).filter((_, index) => index % 2 === 0);
  const theirs = await timePlayCanvas(rig.gpu, lowWords, runsFor(rig, count).runs);
  printTable(`The full sort beside PlayCanvas's, in device ms. ${rig.caption}`, [
    {
      items: count,
      [`curvecut, ${KEY_BITS} bits`]: ours,
      'PlayCanvas, 32 bits': theirs,
      'ratio a key bit': against(ours && theirs && ours / KEY_BITS / (theirs / 32), 'at most', 1),
    },
  ]);
}
