// The GPU backend and the recorded balance, stage by stage. Every result must equal the CPU's.
import { createBalancer } from 'curvecut';
import { openDevice } from '../../src/gpu/device.js';
import { loadDawn } from '../../src/node/dawn.js';
import { benchAuto } from '../gpu/auto.js';
import { benchCalls } from '../gpu/calls.js';
import { benchHostShare } from '../gpu/host-share.js';
import { Meter } from '../gpu/meter.js';
import { benchRecordings, benchSort } from '../gpu/recordings.js';
import { sizesUpTo } from '../support/inputs.js';
import type { Suite } from '../support/suite.js';

const suite: Suite = async ({ maxItems }) => {
  const gpu = await loadDawn();
  const { device, adapter, reason } = await openDevice(gpu, { allowSoftware: true });
  if (!gpu || !device) return console.log(`\nMissing: ${reason}`);
  const { name, software } = adapter;
  if (software && maxItems === undefined)
    console.log("\nA software adapter stops at 10^6 items without --max-items, bar the table of the host's share.");
  const rig = {
    gpu,
    device,
    meter: new Meter(device),
    cpu: await createBalancer({ backend: 'cpu' }),
    software,
    sizes: sizesUpTo(maxItems ?? (software ? 1e6 : 1e7)),
    caption: software ? `SOFTWARE ADAPTER, no guide to a real GPU: ${name}` : `On ${name}`,
  };
  await benchCalls(rig);
  await benchHostShare(rig, maxItems);
  await benchAuto(rig);
  await benchRecordings(rig);
  await benchSort(rig);
  rig.cpu.destroy();
  device.destroy();
};

export default suite;
