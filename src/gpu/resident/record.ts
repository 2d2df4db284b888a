// One whole balance as commands, with nothing left for the host to decide.
import { CANDIDATE, THREADS } from '../layouts.js';
import { groupsFor, type Job } from '../params.js';
import type { Recorder } from '../recorder.js';
import { SHADERS } from '../shaders.js';
import * as stages from '../stages.js';
import type { Workspace } from '../workspace.js';
import type { PrepareOptions } from './types.js';

export const BALANCE_SHADERS = (
  ['summary', 'sample', 'radixSort', 'buckets', 'scan', 'aim', 'compact', 'weigh', 'placeCandidates', 'choose'] as const
).map((name) => SHADERS[name]);

export type Settings = Required<PrepareOptions>;

/** `shamrock` has the candidates of both the strategies that it compares. */
export const candidateCount = ({ parts, strategy }: Settings): number =>
  (parts + 1) * (strategy === 'shamrock' ? 2 : 1);

export function reserveBalance(workspace: Workspace, settings: Settings): void {
  const { maxCount, parts } = settings;
  stages.reserveBucketed(workspace, maxCount);
  // The host never learns how many items the marked buckets hold.
  stages.reserveList(workspace, maxCount);
  workspace.reserveAll({
    candidates: candidateCount(settings) * CANDIDATE.bytes,
    cutKeys: parts * 8,
    cutItems: parts * 4,
    rangeOwners: parts * 4,
    partLoads: parts * 8,
    partStarts: (parts + 1) * 4,
  });
}

/** It follows the conclusion of the survey. */
export function recordBalance(recorder: Recorder, settings: Settings, job: Job): void {
  const candidateGroups = groupsFor(candidateCount(settings), THREADS);
  stages.recordKeys(recorder, job);
  stages.recordSummary(recorder, job);
  if (job.bucketSize !== 0) {
    stages.recordBuckets(recorder, job);
    recorder.clear('marks');
  }
  recorder.stage('aim', (dispatch) =>
    dispatch(SHADERS.aim, 'aim', candidateGroups, { runningLoads: 'bucketLoads', runningCounts: 'bucketCounts' }),
  );
  // Only the device knows the list's length, so this merely sizes the dispatches: a cut tends to fall in a big bucket.
  let likelyLength = job.count;
  if (job.bucketSize === 0) {
    stages.recordListAll(recorder, job);
  } else {
    stages.recordListMarked(recorder, job);
    likelyLength = Math.min(job.count, 4 * job.bucketSize * candidateCount(settings));
  }
  stages.recordSort(recorder, likelyLength);
  stages.recordPrefixes(recorder, job, likelyLength);
  recorder.stage('cuts', (dispatch) => {
    const { scanLoads: runningLoads, scanCounts: runningCounts } = stages.PREFIX_BUFFERS;
    dispatch(SHADERS.placeCandidates, 'placeCandidates', candidateGroups, { runningLoads, runningCounts });
    if (settings.strategy === 'shamrock') dispatch(SHADERS.choose, 'choose', 1);
    dispatch(SHADERS.choose, 'writeParts', groupsFor(settings.parts, THREADS));
  });
  // The last part's end is past every item, so it only serves as the cut of a single part.
  stages.recordAssign(recorder, job, Math.max(1, settings.parts - 1));
}
