// The buffers and bind groups that are kept between calls.
import type { BufferName } from './buffer-names.js';
import type { CompiledShader } from './kernels.js';

/** GPUBufferUsage, which is no global in Node. */
export const USAGE = { MAP_READ: 1, COPY_SRC: 4, COPY_DST: 8, UNIFORM: 64, STORAGE: 128 } as const;
const GENERAL = USAGE.COPY_SRC | USAGE.COPY_DST | USAGE.UNIFORM | USAGE.STORAGE;

/** Far more than one call uses, so that the cache only empties when a caller keeps changing buffers or sizes. */
const MAX_BIND_GROUPS = 512;

export function largestBuffer({ limits }: GPUDevice): number {
  return Math.floor(Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize) / 256) * 256;
}

export class Workspace {
  private readonly buffers = new Map<BufferName, GPUBuffer>();
  private readonly bindGroups = new Map<string, GPUBindGroup>();
  private readonly ids = new WeakMap<object, number>();
  private lastId = 0;

  constructor(readonly device: GPUDevice) {}

  /** A buffer that grows loses its contents, and voids any unsubmitted commands that use it. */
  reserve(name: BufferName, bytes: number, usage: number = GENERAL): GPUBuffer {
    const old = this.buffers.get(name);
    if (old && old.size >= bytes) return old;
    old?.destroy();
    // Up to an eighth to spare, so that an input that creeps up does not allocate on every call.
    const step = Math.max(256, 2 ** Math.floor(Math.log2(bytes) - 3));
    const roomy = Math.max(1, Math.ceil(bytes / step)) * step;
    const size = Math.max(bytes, Math.min(roomy, largestBuffer(this.device)));
    const buffer = this.device.createBuffer({ label: `curvecut ${name}`, size, usage });
    this.buffers.set(name, buffer);
    return buffer;
  }

  reserveAll(sizes: Partial<Record<BufferName, number>>): void {
    for (const [name, bytes] of Object.entries(sizes)) this.reserve(name as BufferName, bytes as number);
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
    const buffer = this.buffers.get(name);
    if (!buffer) throw new Error(`the buffer ${name} was not reserved`);
    return buffer;
  }

  bindGroup({ layout, bindings }: CompiledShader, find: (binding: string) => GPUBufferBinding): GPUBindGroup {
    const entries = bindings.map(({ binding, name }) => ({ binding, resource: find(name) }));
    let key = `${this.idOf(layout)}`;
    for (const { resource } of entries) key += `/${this.idOf(resource.buffer)} ${resource.offset} ${resource.size}`;
    if (this.bindGroups.size > MAX_BIND_GROUPS) this.bindGroups.clear();
    const group = this.bindGroups.get(key) ?? this.device.createBindGroup({ layout, entries });
    this.bindGroups.set(key, group);
    return group;
  }

  /** Frees everything. The workspace can be used again. */
  clear(): void {
    for (const buffer of this.buffers.values()) buffer.destroy();
    this.buffers.clear();
    this.bindGroups.clear();
  }

  private idOf(object: object): number {
    if (!this.ids.has(object)) this.ids.set(object, ++this.lastId);
    return this.ids.get(object) as number;
  }
}
