// Times the host's part of a call. A software adapter's threads would compete with the host for the cores, so the call
// runs once for real, and then again with empty shaders and the first run's read-backs played back. All the
// host's work is still done: recording, submitting, mapping, copying and searching.
import { around } from './meter.js';

export class InstantDevice {
  private mode: 'real' | 'capture' | 'replay' = 'real';
  private captured: ArrayBuffer[] = [];
  private played = 0;
  /** A wait lasts from the last request to map a buffer until the first is mapped. */
  private waitingSince: number | undefined;
  private waited = 0;
  private readonly empties = new Map<GPUComputePipeline, GPUComputePipeline>();
  readonly restore: () => void;

  /** Make it before the balancer's first call. */
  constructor(private readonly device: GPUDevice) {
    const undo = [
      around(device, 'createBuffer', (create) => (descriptor) => this.watchBuffer(create(descriptor))),
      around(device, 'createCommandEncoder', (create) => (descriptor) => this.watchEncoder(create(descriptor))),
    ];
    this.restore = () => undo.map((each) => each());
  }

  /** The milliseconds that each replay takes apart from its waits. `check` sees each result, off the clock. */
  async time<T>(call: () => Promise<T>, runs: number, check: (result: T) => void): Promise<number[]> {
    this.mode = 'capture';
    this.captured = [];
    check(await call());
    this.mode = 'replay';
    const times: number[] = [];
    for (let run = 0; run < runs; run++) {
      await this.device.queue.onSubmittedWorkDone();
      this.played = this.waited = 0;
      const start = performance.now();
      const result = await call();
      times.push(performance.now() - start - this.waited);
      check(result);
    }
    this.mode = 'real';
    return times;
  }

  private watchBuffer(buffer: GPUBuffer): GPUBuffer {
    let turn = 0;
    around(buffer, 'mapAsync', (map) => (...range) => {
      turn = this.mode === 'capture' ? this.captured.length++ : this.played++;
      const mapped = map(...range);
      this.waitingSince = performance.now();
      return mapped.finally(() => {
        if (this.waitingSince !== undefined) this.waited += performance.now() - this.waitingSince;
        this.waitingSince = undefined;
      });
    });
    around(buffer, 'getMappedRange', (get) => (...range) => {
      const bytes = get(...range);
      if (this.mode === 'capture') this.captured[turn] = bytes.slice(0);
      return this.mode === 'replay' ? this.captured[turn] : bytes;
    });
    return buffer;
  }

  /** One that takes the same bindings and does nothing. */
  private emptied(pipeline: GPUComputePipeline): GPUComputePipeline {
    const { device, empties } = this;
    const empty =
      empties.get(pipeline) ??
      device.createComputePipeline({
        layout: device.createPipelineLayout({ bindGroupLayouts: [pipeline.getBindGroupLayout(0)] }),
        compute: { module: device.createShaderModule({ code: '@compute @workgroup_size(1) fn nothing() {}' }) },
      });
    empties.set(pipeline, empty);
    return empty;
  }

  private watchEncoder(encoder: GPUCommandEncoder): GPUCommandEncoder {
    if (this.mode !== 'replay') return encoder;
    const begin = encoder.beginComputePass.bind(encoder);
    encoder.beginComputePass = (descriptor) => {
      const pass = begin(descriptor);
      const [setPipeline, dispatch] = [pass.setPipeline.bind(pass), pass.dispatchWorkgroups.bind(pass)];
      pass.setPipeline = (pipeline) => setPipeline(this.emptied(pipeline));
      pass.dispatchWorkgroups = () => dispatch(1);
      return pass;
    };
    return encoder;
  }
}
