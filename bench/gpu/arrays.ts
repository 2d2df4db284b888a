// `balancer.balance` from arrays to arrays: uploads, round trips and the host's search included.
import { type BalanceOptions, createBalancer, type Items } from 'curvecut';
import { type Points, pointSets, tiles } from '../support/inputs.js';
import { figure, startTable } from '../support/report.js';
import { checkSame, timeWarm } from '../support/timing.js';
import { bytesHeld, type Rig, runsFor, stageCells } from './rig.js';
import { bytesMoved } from './traffic.js';

const asFloat32 = ({ positions, dimensions }: Points): Items => ({
  positions: new Float32Array(positions),
  dimensions,
});

function* inputs(count: number): Generator<[string, Items, BalanceOptions]> {
  for (const name of ['uniform', 'Plummer', 'duplicates', 'sorted'] as const) {
    yield [name, asFloat32(pointSets[name](count)), { parts: 256 }];
  }
  yield ['tiles', tiles(count), { parts: 1024, strategy: 'shamrock' }];
}

export async function benchArrays(rig: Rig): Promise<void> {
  const count = Math.min(rig.maxItems, 1e7);
  const what = 'f32 points on 256 parts with optimal, tiles on 1,024 with shamrock';
  const print = startTable(`balancer.balance on ${figure(count)} items in arrays: ${what}. ${rig.caption}`);
  for (const [input, items, options] of inputs(count)) {
    const { owners } = await rig.cpu.balance(items, options);
    const check = (result: { owners: Int32Array }): void => checkSame(`owners of ${input}`, result.owners, owners);
    const balancer = await createBalancer({ backend: 'gpu', device: rig.device });
    const call = () => balancer.balance(items, options);
    const warm = await timeWarm(call, check, runsFor(rig, count));
    const reading = await rig.meter.read(call);
    check(reading.result);
    const held = bytesHeld(rig);
    balancer.destroy();
    print({
      input,
      'warm ms': warm,
      'CPU ms': await timeWarm(() => rig.cpu.balance(items, options), check, { runs: 5, warmUps: 2 }),
      dispatches: reading.dispatches,
      'read-backs': reading.readBacks,
      'B/item up': reading.bytesUp / count,
      'B/item down': reading.bytesDown / count,
      'B/item moved': bytesMoved(reading, count, { position: 'keys' in items ? 0 : 12, load: items.loads ? 8 : 0 }),
      'B/item held': held / count,
      ...stageCells(reading),
    });
  }
}
