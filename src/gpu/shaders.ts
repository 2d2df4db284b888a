// The shaders, in groups that are compiled together, each with the bindings that a dispatch must supply.
import { defineShader, type Shader } from './kernels.js';
import { readWgsl } from './link.js';

const shader = <Slot extends string = never>(file: string, ...slots: Slot[]): Shader<Slot> =>
  defineShader(readWgsl(file), ...slots);

/** From positions to owners, where the cuts are known. */
export const OWNER_SHADERS = {
  survey: shader('survey'),
  concludeSurvey: shader('conclude-survey'),
  hilbertKeys: shader('hilbert-keys', 'curveTable'),
  guide: shader('guide', 'boundaryKeys', 'boundaryItems'),
  assign: shader('assign', 'boundaryKeys', 'boundaryItems'),
};

/** From keys to buckets and a sorted list. */
export const SORT_SHADERS = {
  summary: shader('summary'),
  sample: shader('sample'),
  mergeSort: shader('merge-sort', 'passIndex', 'fromKeys', 'fromItems', 'toKeys', 'toItems'),
  countDigits: shader('count-digits', 'passIndex', 'fromKeys'),
  radixSort: shader('radix-sort', 'passIndex', 'fromKeys', 'fromItems', 'toKeys', 'toItems'),
  buckets: shader('buckets', 'boundaryKeys', 'boundaryItems'),
  scan: shader('scan', 'scanLoads', 'scanCounts'),
  compact: shader('compact'),
  weigh: shader('weigh', 'scanLoads', 'scanCounts'),
};

/** What else a balancer's calls on arrays need. */
export const BALANCER_SHADERS = {
  divideBoxes: shader('divide-boxes', 'boxOf'),
  searchBoxes: shader('search-boxes', 'boxOf'),
  boxValues: shader('box-values', 'boxOf'),
  leafKeys: shader('leaf-keys'),
  listSums: shader('list-sums', 'packedSums'),
  markItems: shader('mark-items'),
  findItems: shader('find-items', 'scanLoads', 'scanCounts'),
  lookUp: shader('look-up'),
  tieEnds: shader('tie-ends', 'tieEnds'),
  rekeyList: shader('rekey-list', 'assigned'),
  countOutside: shader('count-outside'),
  ghostClumps: shader('ghost-clumps'),
  ghostCopies: shader('ghost-copies'),
};

/** The cuts of a recorded balance, which the device finds without the host. */
export const CUT_SHADERS = {
  findStrays: shader('find-strays'),
  aim: shader('aim', 'runningLoads', 'runningCounts'),
  placeCandidates: shader('place-candidates', 'runningLoads', 'runningCounts'),
  choose: shader('choose'),
};

/** For items in the caller's buffers. */
const RESIDENT_SHADERS = {
  takeCount: shader('take-count', 'counter'),
  gatherItems: shader('gather-items'),
  copyKeys: shader('copy-keys'),
  writeOwners: shader('write-owners', 'assigned'),
  previousOwners: shader('previous-owners', 'previousOwners', 'assigned'),
  weighMoves: shader('weigh-moves', 'previousOwners', 'assigned'),
  listMoves: shader('list-moves', 'previousOwners', 'assigned'),
  movePairs: shader('move-pairs'),
  ghostInputs: shader('ghost-inputs', 'previousOwners'),
};

export const SHADERS = { ...OWNER_SHADERS, ...SORT_SHADERS, ...BALANCER_SHADERS, ...CUT_SHADERS, ...RESIDENT_SHADERS };
