// What every kind of recording shares: a workspace that is allocated and compiled for in advance, and the first and
// last commands of each recording.
import { CurvecutError, expected } from '../../core/errors.js';
import type { Frame } from '../../core/types.js';
import { jobOf, sourceOf } from '../columns.js';
import { guard } from '../guard.js';
import { compileAll, type Shader } from '../kernels.js';
import { PARAMS, REQUEST, STATUS, SURVEY } from '../layouts.js';
import { encodeParams, encodeRequest, type Job, type RequestFields } from '../params.js';
import { type Bindings, Recorder } from '../recorder.js';
import { SHADERS } from '../shaders.js';
import * as stages from '../stages.js';
import { USAGE, Workspace } from '../workspace.js';
import type { Recording } from './check-recording.js';

interface Setup {
  /** Null if the device is to infer it, or with keys. */
  frame: Frame | null;
  bucketSize: number;
  request?: RequestFields;
  bindings?: Bindings;
}

export class Prepared {
  readonly workspace: Workspace;
  private destroyed = false;
  private lastSettings: { words: Uint32Array; buffer: GPUBuffer } | undefined;

  /** @param what its name in messages */
  constructor(
    private readonly device: GPUDevice,
    private readonly what: string,
  ) {
    this.workspace = new Workspace(device);
  }

  /** @param reserve allocates all that is needed apart from the keys */
  async prepare(maxCount: number, shaders: Shader[], reserve: () => void): Promise<void> {
    try {
      await guard(this.device, () => {
        stages.reserveFixed(this.workspace);
        this.workspace.reserveAll({ keys: maxCount * 8, request: REQUEST.bytes, status: STATUS.bytes });
        reserve();
        const { takeCount, survey, concludeSurvey, hilbertKeys, copyKeys, guide, assign } = SHADERS;
        return compileAll(this.device, [
          takeCount,
          survey,
          concludeSurvey,
          hilbertKeys,
          copyKeys,
          guide,
          assign,
          ...shaders,
        ]);
      });
    } catch (error) {
      this.destroy();
      throw error;
    }
  }

  checkAlive(): void {
    if (this.destroyed) throw new CurvecutError('DESTROYED', `the prepared ${this.what} was destroyed`);
  }

  checkEncoder(encoder: GPUCommandEncoder): void {
    this.checkAlive();
    if (typeof encoder?.beginComputePass !== 'function') {
      throw expected('INVALID_OPTION', 'encoder', 'a GPUCommandEncoder', encoder);
    }
  }

  /** `recordOwners` follows the survey and its conclusion, and the copies to the caller's targets follow it. */
  record(
    encoder: GPUCommandEncoder,
    { items, owners, counter, copies }: Recording,
    { frame, bucketSize, request, bindings }: Setup,
    recordOwners: (recorder: Recorder, job: Job) => void,
  ): void {
    const { job, bindings: columns } = jobOf(items, bucketSize, owners);
    const recorder = new Recorder(this.workspace, encoder, { ...columns, ...bindings });
    const fields = { ...request, inferFrame: Number(frame === null), counterOffset: (counter?.offset ?? 0) / 4 };
    this.carrySettings(encoder, Uint32Array.of(...encodeParams(job, frame, null), ...encodeRequest(fields)));
    if (counter)
      recorder.stage('count', (dispatch) =>
        dispatch(SHADERS.takeCount, 'takeCount', 1, { counter: sourceOf(counter) }),
      );
    // Keys cannot be invalid, and 32-bit integers cannot overflow the total.
    if (job.dimensions === 0 && ['none', 'u32'].includes(job.loads.format)) recorder.clear('survey', SURVEY.bytes);
    else stages.recordSurvey(recorder, job);
    stages.recordConclusion(recorder);
    recordOwners(recorder, job);
    for (const { source, target, bytes } of copies) recorder.copy(source, target, bytes);
  }

  destroy(): void {
    this.destroyed = true;
    this.workspace.clear();
    this.lastSettings?.buffer.destroy();
  }

  /**
   * Gets a recording's settings to the device by a command, since `writeBuffer` would overtake the recordings that are
   * not yet submitted. Their buffer is left to the garbage collector, as only the caller knows when it is submitted.
   */
  private carrySettings(encoder: GPUCommandEncoder, words: Uint32Array<ArrayBuffer>): void {
    const { device, workspace } = this;
    if (!this.lastSettings?.words.every((word, index) => word === words[index])) {
      const usage = USAGE.COPY_SRC | USAGE.COPY_DST;
      const buffer = device.createBuffer({ label: 'curvecut settings', size: words.byteLength, usage });
      device.queue.writeBuffer(buffer, 0, words);
      this.lastSettings = { words, buffer };
    }
    encoder.copyBufferToBuffer(this.lastSettings.buffer, 0, workspace.buffer('params'), 0, PARAMS.bytes);
    encoder.copyBufferToBuffer(this.lastSettings.buffer, PARAMS.bytes, workspace.buffer('request'), 0, REQUEST.bytes);
  }
}
