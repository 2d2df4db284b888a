import type { BufferName } from './buffer-names.js';
import { compile, type Shader } from './kernels.js';
import type { GpuWorkspace } from './workspace.js';

/** A stretch of any buffer, or the whole of one in the workspace. */
export type BindingSource = GPUBufferBinding | BufferName;

/** What to bind in place of the workspace's buffers of these names. */
export type Bindings = Partial<Record<BufferName, BindingSource>>;

/** A shader with slots cannot be dispatched without them. */
export type Dispatch = <Slot extends string>(
  shader: Shader<Slot>,
  entryPoint: string,
  groups: number,
  ...bindings: [Slot] extends [never] ? [Bindings?] : [Bindings & Record<NoInfer<Slot>, BindingSource>]
) => void;

/** Records stages into an encoder. */
export class Recorder {
  constructor(
    readonly workspace: GpuWorkspace,
    readonly encoder: GPUCommandEncoder,
    private readonly common: Bindings,
  ) {}

  /** Each stage is a labelled pass, so that profilers show it. */
  stage(label: string, record: (dispatch: Dispatch) => void): void {
    const { workspace } = this;
    const pass = this.encoder.beginComputePass({ label });
    // Each call into WebGPU costs more than finding that it would change nothing.
    let lastPipeline: GPUComputePipeline | undefined;
    let lastGroup: GPUBindGroup | undefined;
    record((shader, entryPoint, groups, ...[own]) => {
      const compiled = compile(workspace.device, shader);
      const resources = compiled.bindings.map(({ name }) =>
        this.resolve(own?.[name as BufferName] ?? this.common[name as BufferName] ?? (name as BufferName)),
      );
      const pipeline = compiled.pipeline(entryPoint);
      const group = workspace.bindGroup(compiled, resources);
      if (pipeline !== lastPipeline) pass.setPipeline(pipeline);
      if (group !== lastGroup) pass.setBindGroup(0, group);
      lastPipeline = pipeline;
      lastGroup = group;
      pass.dispatchWorkgroups(groups);
    });
    pass.end();
  }

  clear(name: BufferName, bytes?: number): void {
    this.encoder.clearBuffer(this.workspace.buffer(name), 0, bytes);
  }

  copy(from: BindingSource, to: BindingSource, bytes: number): void {
    const [source, target] = [this.resolve(from), this.resolve(to)];
    this.encoder.copyBufferToBuffer(source.buffer, source.offset ?? 0, target.buffer, target.offset ?? 0, bytes);
  }

  /** The start of a buffer, for a shader that takes the length of a list from its binding. */
  head(name: BufferName, bytes: number): GPUBufferBinding {
    const { buffer, offset } = this.resolve(this.common[name] ?? name);
    return { buffer, offset, size: bytes };
  }

  private resolve(source: BindingSource): GPUBufferBinding {
    return typeof source === 'string' ? { buffer: this.workspace.buffer(source) } : source;
  }
}
