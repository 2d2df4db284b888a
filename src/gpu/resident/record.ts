// One whole balance as commands, with nothing left for the host to decide.
import type { Frame } from '../../core/types.js';
import { CANDIDATE, PARAMS, REQUEST, STATUS, STRATEGIES, SURVEY, THREADS } from '../layouts.js';
import { encodeParams, groupsFor, type Job } from '../params.js';
import type { Recorder } from '../recorder.js';
import { SHADERS } from '../shaders.js';
import * as stages from '../stages.js';
import { USAGE, type Workspace } from '../workspace.js';
import type { PrepareOptions } from './types.js';

export type Settings = Required<PrepareOptions>;

/** `shamrock` has the candidates of both the strategies that it compares. */
export const candidateCount = ({ parts, strategy }: Settings): number =>
  (parts + 1) * (strategy === 'shamrock' ? 2 : 1);

export function reserveResident(workspace: Workspace, settings: Settings): void {
  const { maxCount, parts } = settings;
  stages.reserveFixed(workspace);
  stages.reserveBucketed(workspace, maxCount);
  // The host never learns how many items the marked buckets hold.
  stages.reserveList(workspace, maxCount);
  workspace.reserveAll({
    keys: maxCount * 8,
    request: REQUEST.bytes,
    status: STATUS.bytes,
    candidates: candidateCount(settings) * CANDIDATE.bytes,
    cutKeys: parts * 8,
    cutItems: parts * 4,
    rangeOwners: parts * 4,
    partLoads: parts * 8,
    partStarts: (parts + 1) * 4,
  });
}

/**
 * Gets a recording's settings to the device by a command, since `writeBuffer` would overtake the recordings that are
 * not yet submitted. Their carrier is left to the garbage collector, as only the caller knows when it is submitted.
 */
export class SettingsCarrier {
  private last: { words: Uint32Array; buffer: GPUBuffer } | undefined;

  record({ workspace, encoder }: Recorder, settings: Settings, job: Job, frame: Frame | null): void {
    const words = new Uint32Array((PARAMS.bytes + REQUEST.bytes) / 4);
    words.set(encodeParams(job, frame, null));
    const request = words.subarray(PARAMS.bytes / 4);
    request[REQUEST.at.parts] = settings.parts;
    request[REQUEST.at.strategy] = STRATEGIES.indexOf(settings.strategy);
    request[REQUEST.at.inferFrame] = Number(frame === null);
    if (!this.last?.words.every((word, index) => word === words[index])) {
      const usage = USAGE.COPY_SRC | USAGE.COPY_DST;
      const buffer = workspace.device.createBuffer({ label: 'curvecut settings', size: words.byteLength, usage });
      workspace.device.queue.writeBuffer(buffer, 0, words);
      this.last = { words, buffer };
    }
    encoder.copyBufferToBuffer(this.last.buffer, 0, workspace.buffer('params'), 0, PARAMS.bytes);
    encoder.copyBufferToBuffer(this.last.buffer, PARAMS.bytes, workspace.buffer('request'), 0, REQUEST.bytes);
  }

  destroy(): void {
    this.last?.buffer.destroy();
  }
}

export function recordBalance(recorder: Recorder, settings: Settings, job: Job): void {
  const candidateGroups = groupsFor(candidateCount(settings), THREADS);
  // Keys cannot be invalid, and 32-bit integers cannot overflow the total.
  if (job.dimensions === 0 && ['none', 'u32'].includes(job.loads.format)) recorder.clear('survey', SURVEY.bytes);
  else stages.recordSurvey(recorder, job);
  recorder.stage('conclude survey', (dispatch) => dispatch(SHADERS.concludeSurvey, 'concludeSurvey', 1));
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
