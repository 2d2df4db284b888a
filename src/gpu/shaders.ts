// The shaders of a balance, in the order of its stages, each with the bindings that a dispatch must supply.
import aim from '../../shaders/aim.wgsl?raw';
import assign from '../../shaders/assign.wgsl?raw';
import buckets from '../../shaders/buckets.wgsl?raw';
import choose from '../../shaders/choose.wgsl?raw';
import compact from '../../shaders/compact.wgsl?raw';
import concludeSurvey from '../../shaders/conclude-survey.wgsl?raw';
import copyKeys from '../../shaders/copy-keys.wgsl?raw';
import countOutside from '../../shaders/count-outside.wgsl?raw';
import findStrays from '../../shaders/find-strays.wgsl?raw';
import flagMoves from '../../shaders/flag-moves.wgsl?raw';
import formulaKeys from '../../shaders/formula-keys.wgsl?raw';
import gatherItems from '../../shaders/gather-items.wgsl?raw';
import ghostClumps from '../../shaders/ghost-clumps.wgsl?raw';
import ghostCopies from '../../shaders/ghost-copies.wgsl?raw';
import guide from '../../shaders/guide.wgsl?raw';
import hilbertKeys from '../../shaders/hilbert-keys.wgsl?raw';
import leafKeys from '../../shaders/leaf-keys.wgsl?raw';
import listLoads from '../../shaders/list-loads.wgsl?raw';
import lookUp from '../../shaders/look-up.wgsl?raw';
import movePairs from '../../shaders/move-pairs.wgsl?raw';
import placeCandidates from '../../shaders/place-candidates.wgsl?raw';
import previousOwners from '../../shaders/previous-owners.wgsl?raw';
import radixSort from '../../shaders/radix-sort.wgsl?raw';
import rekeyList from '../../shaders/rekey-list.wgsl?raw';
import sample from '../../shaders/sample.wgsl?raw';
import scan from '../../shaders/scan.wgsl?raw';
import summary from '../../shaders/summary.wgsl?raw';
import survey from '../../shaders/survey.wgsl?raw';
import takeCount from '../../shaders/take-count.wgsl?raw';
import weigh from '../../shaders/weigh.wgsl?raw';
import weighMoves from '../../shaders/weigh-moves.wgsl?raw';
import writeOwners from '../../shaders/write-owners.wgsl?raw';
import { defineShader } from './kernels.js';

export const SHADERS = {
  takeCount: defineShader(takeCount, 'counter'),
  survey: defineShader(survey),
  findStrays: defineShader(findStrays),
  concludeSurvey: defineShader(concludeSurvey),
  gatherItems: defineShader(gatherItems),
  hilbertKeys: defineShader(hilbertKeys, 'curveTable'),
  formulaKeys: defineShader(formulaKeys, 'boundaryKeys', 'boundaryItems'),
  leafKeys: defineShader(leafKeys),
  copyKeys: defineShader(copyKeys),
  summary: defineShader(summary),
  sample: defineShader(sample),
  radixSort: defineShader(radixSort, 'passIndex', 'fromKeys', 'fromItems', 'toKeys', 'toItems'),
  guide: defineShader(guide, 'boundaryKeys', 'boundaryItems'),
  buckets: defineShader(buckets, 'boundaryKeys', 'boundaryItems'),
  scan: defineShader(scan, 'scanLoads', 'scanCounts'),
  compact: defineShader(compact),
  listLoads: defineShader(listLoads, 'packedLoads'),
  lookUp: defineShader(lookUp),
  weigh: defineShader(weigh, 'scanLoads', 'scanCounts'),
  aim: defineShader(aim, 'runningLoads', 'runningCounts'),
  placeCandidates: defineShader(placeCandidates, 'runningLoads', 'runningCounts'),
  choose: defineShader(choose),
  assign: defineShader(assign, 'boundaryKeys', 'boundaryItems'),
  rekeyList: defineShader(rekeyList, 'assigned'),
  writeOwners: defineShader(writeOwners, 'assigned'),
  // Rebalancing resident items.
  countOutside: defineShader(countOutside),
  previousOwners: defineShader(previousOwners, 'previousOwners', 'assigned'),
  weighMoves: defineShader(weighMoves, 'previousOwners', 'assigned'),
  flagMoves: defineShader(flagMoves, 'previousOwners', 'assigned'),
  movePairs: defineShader(movePairs, 'pairColumns'),
  // Ghosts.
  ghostClumps: defineShader(ghostClumps),
  ghostCopies: defineShader(ghostCopies),
};
