// The shaders of a balance, in the order of its stages, each with the bindings that a dispatch must supply.
import aim from '../../shaders/aim.wgsl?raw';
import assign from '../../shaders/assign.wgsl?raw';
import buckets from '../../shaders/buckets.wgsl?raw';
import choose from '../../shaders/choose.wgsl?raw';
import compact from '../../shaders/compact.wgsl?raw';
import concludeSurvey from '../../shaders/conclude-survey.wgsl?raw';
import copyKeys from '../../shaders/copy-keys.wgsl?raw';
import formulaKeys from '../../shaders/formula-keys.wgsl?raw';
import guide from '../../shaders/guide.wgsl?raw';
import hilbertKeys from '../../shaders/hilbert-keys.wgsl?raw';
import placeCandidates from '../../shaders/place-candidates.wgsl?raw';
import radixSort from '../../shaders/radix-sort.wgsl?raw';
import sample from '../../shaders/sample.wgsl?raw';
import scan from '../../shaders/scan.wgsl?raw';
import summary from '../../shaders/summary.wgsl?raw';
import survey from '../../shaders/survey.wgsl?raw';
import weigh from '../../shaders/weigh.wgsl?raw';
import { defineShader } from './kernels.js';

export const SHADERS = {
  survey: defineShader(survey),
  concludeSurvey: defineShader(concludeSurvey),
  hilbertKeys: defineShader(hilbertKeys, 'curveTable'),
  formulaKeys: defineShader(formulaKeys, 'boundaryKeys', 'boundaryItems'),
  copyKeys: defineShader(copyKeys),
  summary: defineShader(summary),
  sample: defineShader(sample),
  radixSort: defineShader(radixSort, 'passIndex', 'fromKeys', 'fromItems', 'toKeys', 'toItems'),
  guide: defineShader(guide, 'boundaryKeys', 'boundaryItems'),
  buckets: defineShader(buckets, 'boundaryKeys', 'boundaryItems'),
  scan: defineShader(scan, 'scanLoads', 'scanCounts'),
  compact: defineShader(compact),
  weigh: defineShader(weigh, 'scanLoads', 'scanCounts'),
  aim: defineShader(aim, 'runningLoads', 'runningCounts'),
  placeCandidates: defineShader(placeCandidates, 'runningLoads', 'runningCounts'),
  choose: defineShader(choose),
  assign: defineShader(assign, 'boundaryKeys', 'boundaryItems'),
};
