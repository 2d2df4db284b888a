// The GPU backend and the recorded balance, stage by stage. Every result must equal the CPU's.
import { benchArrays } from '../gpu/arrays.js';
import { benchAuto } from '../gpu/auto.js';
import { benchCub, benchSort } from '../gpu/recordings.js';
import { benchResident } from '../gpu/resident-calls.js';
import { withRig } from '../gpu/rig.js';
import { benchThresholds } from '../gpu/thresholds.js';
import { chosenNames, type Suite } from '../support/suite.js';

const TABLES = {
  cub: benchCub,
  thresholds: benchThresholds,
  resident: benchResident,
  arrays: benchArrays,
  sort: benchSort,
  auto: benchAuto,
};

const suite: Suite = async ({ maxItems, only }) => {
  // Each has a device of its own, on which nothing is compiled yet.
  for (const name of chosenNames(TABLES, only)) await withRig(maxItems, TABLES[name]);
};

export default suite;
