// The GPU backend and the recorded balance, stage by stage. Every result must equal the CPU's.
import { benchAuto } from '../gpu/auto.js';
import { benchCalls } from '../gpu/calls.js';
import { benchRecordings, benchSort } from '../gpu/recordings.js';
import { withRig } from '../gpu/rig.js';
import type { Suite } from '../support/suite.js';

const suite: Suite = ({ maxItems }) =>
  withRig(maxItems, async (rig) => {
    if (rig.software && maxItems === undefined)
      console.log('\nA software adapter stops at 10^6 items without --max-items.');
    await benchCalls(rig);
    await benchAuto(rig);
    await benchRecordings(rig);
    await benchSort(rig);
  });

export default suite;
