// The buffers and bind groups that are kept between calls.
import type { BufferName } from './buffer-names.js';
import type { CompiledShader } from './kernels.js';

/** GPUBufferUsage, which is no global in Node. */
export const USAGE = { MAP_READ: 1, COPY_SRC: 4, COPY_DST: 8, UNIFORM: 64, STORAGE: 128 } as const;
const GENERAL = USAGE.COPY_SRC | USAGE.COPY_DST | USAGE.UNIFORM | USAGE.STORAGE;

/** For one shader. It is more than a call uses, so one is dropped only when a caller keeps changing buffers or sizes. */
const MAX_BIND_GROUPS = 64;

function areSame(a: GPUBufferBinding[], b: GPUBufferBinding[]): boolean {
  for (let at = 0; at < a.length; at++) {
    if (a[at].buffer !== b[at].buffer || a[at].offset !== b[at].offset || a[at].size !== b[at].size) return false;
  }
  return true;
}

export function largestBuffer({ limits }: GPUDevice): number {
  return Math.floor(Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize) / 256) * 256;
}

export class GpuWorkspace {
  /** Asking a buffer for its size is a call into WebGPU, so the sizes are kept here. */
  private readonly buffers = new Map<BufferName, { buffer: GPUBuffer; size: number }>();
  private readonly bindGroups = new Map<CompiledShader, { resources: GPUBufferBinding[]; group: GPUBindGroup }[]>();

  constructor(readonly device: GPUDevice) {}

  /** A buffer that grows loses its contents, and voids any unsubmitted commands that use it. */
  reserve(name: BufferName, bytes: number, usage: number = GENERAL): GPUBuffer {
    const old = this.buffers.get(name);
    if (old && old.size >= bytes) return old.buffer;
    old?.buffer.destroy();
    // Up to an eighth to spare, so that an input that creeps up does not allocate on every call.
    const step = Math.max(256, 2 ** Math.floor(Math.log2(bytes) - 3));
    const roomy = Math.max(1, Math.ceil(bytes / step)) * step;
    const size = Math.max(bytes, Math.min(roomy, largestBuffer(this.device)));
    const buffer = this.device.createBuffer({ label: `curvecut ${name}`, size, usage });
    this.buffers.set(name, { buffer, size });
    return buffer;
  }

  reserveAll(sizes: Partial<Record<BufferName, number>>): void {
    for (const name in sizes) this.reserve(name as BufferName, sizes[name as BufferName] as number);
  }

  /** A buffer that is filled once. */
  constant(name: BufferName, contents: () => Uint16Array | Uint32Array): GPUBufferBinding {
    if (!this.buffers.has(name)) this.upload(name, contents());
    return { buffer: this.buffer(name) };
  }

  upload(name: BufferName, data: ArrayBufferView): GPUBufferBinding {
    const buffer = this.reserve(name, data.byteLength);
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    // Dawn crashes on shared memory, so that goes through a copy.
    const shared = data.buffer[Symbol.toStringTag] === 'SharedArrayBuffer';
    if (bytes.length > 0) this.device.queue.writeBuffer(buffer, 0, shared ? bytes.slice() : bytes);
    return { buffer };
  }

  uploadAll(tables: Partial<Record<BufferName, ArrayBufferView>>): void {
    for (const [name, table] of Object.entries(tables)) this.upload(name as BufferName, table as ArrayBufferView);
  }

  buffer(name: BufferName): GPUBuffer {
    const buffer = this.buffers.get(name)?.buffer;
    if (!buffer) throw new Error(`the buffer ${name} was not reserved`);
    return buffer;
  }

  /** @param resources one for each of the shader's bindings */
  bindGroup(shader: CompiledShader, resources: GPUBufferBinding[]): GPUBindGroup {
    const known = this.bindGroups.get(shader) ?? [];
    for (let at = 0; at < known.length; at++) if (areSame(known[at].resources, resources)) return known[at].group;
    const entries = shader.bindings.map(({ binding }, at) => ({ binding, resource: resources[at] }));
    const group = this.device.createBindGroup({ layout: shader.layout, entries });
    this.bindGroups.set(shader, [{ resources, group }, ...known.slice(0, MAX_BIND_GROUPS - 1)]);
    return group;
  }

  /** Frees everything. The workspace can be used again. */
  clear(): void {
    for (const { buffer } of this.buffers.values()) buffer.destroy();
    this.buffers.clear();
    this.bindGroups.clear();
  }
}
