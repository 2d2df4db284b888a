import { DeviceColumn } from '../core/columns.js';
import { destroyedError } from '../core/errors.js';
import type { BufferName } from './buffer-names.js';
import { guard } from './guard.js';
import { HostMemory } from './host-memory.js';
import { type Bindings, Recorder } from './recorder.js';
import { WeakBuffers } from './weak-buffers.js';
import { GpuWorkspace, USAGE } from './workspace.js';

/** GPUMapMode.READ, which is no global in Node. */
const MAP_MODE_READ = 1;

/** How many bytes to read from the start of each named buffer. With none at all, the device is not waited for. */
type Reads<Name extends BufferName> = Record<Name, number>;

/** The reads that share one buffer. */
interface ReadBack {
  pieces: { name: BufferName; offset: number; bytes: number }[];
  size: number;
}

/** In as few buffers as hold them, since each has to be mapped. */
export function packReads(reads: Partial<Reads<BufferName>>, mostBytes: number): ReadBack[] {
  const packed: ReadBack[] = [];
  for (const [name, bytes] of Object.entries(reads) as [BufferName, number][]) {
    if (bytes === 0) continue;
    if ((packed.at(-1)?.size ?? Infinity) + bytes > mostBytes) packed.push({ pieces: [], size: 0 });
    const last = packed[packed.length - 1];
    last.pieces.push({ name, offset: last.size, bytes });
    last.size += bytes;
  }
  return packed;
}

const NO_BYTES = new ArrayBuffer(0);

/** A workspace whose work is submitted and read back, one step at a time. */
export class RoundTrips {
  readonly workspace: GpuWorkspace;
  readonly hostMemory = new HostMemory();
  /** Buffers that outlast the call which made them. */
  readonly handedOut = new WeakBuffers();
  private destroyed = false;

  constructor(private readonly device: GPUDevice) {
    this.workspace = new GpuWorkspace(device);
  }

  /**
   * @param record reserves and uploads each buffer before it records a command that uses it
   * @param into for some of the reads, memory to fill from its start in place of a new buffer
   */
  async run<Name extends BufferName>(
    bindings: Bindings,
    record: (recorder: Recorder) => Reads<Name>,
    into: Partial<Record<BufferName, ArrayBuffer>> = {},
  ): Promise<Record<Name, ArrayBuffer>> {
    try {
      if (this.destroyed) throw new Error('destroyed');
      return await guard(this.device, () => {
        const encoder = this.device.createCommandEncoder();
        // Only a profiler that wraps the device can have labelled it, and it wants to see each stage.
        const recorder = new Recorder(this.workspace, encoder, bindings, !encoder.label);
        return this.submit(recorder, record(recorder), into);
      });
    } catch (error) {
      // One of the buffers may be invalid, and would fail every later call.
      this.workspace.clear();
      throw this.destroyed ? destroyedError() : error;
    }
  }

  destroy(): void {
    this.destroyed = true;
    this.workspace.clear();
    this.hostMemory.clear();
    this.handedOut.destroy();
  }

  private async submit<Name extends BufferName>(
    recorder: Recorder,
    reads: Reads<Name>,
    into: Partial<Record<string, ArrayBuffer>>,
  ): Promise<Record<Name, ArrayBuffer>> {
    const contents: Record<string, ArrayBuffer> = {};
    for (const name in reads) contents[name] = NO_BYTES;
    const copies = packReads(reads, this.workspace.largestBuffer).map(({ pieces, size }, index) => {
      const copy = this.workspace.reserve(`read-back ${index}`, size, USAGE.MAP_READ | USAGE.COPY_DST);
      for (const { name, offset, bytes } of pieces) recorder.copy(name, { buffer: copy, offset }, bytes);
      return { pieces, size, copy };
    });
    this.device.queue.submit([recorder.finish()]);
    const read = copies.map(async ({ pieces, size, copy }) => {
      await copy.mapAsync(MAP_MODE_READ, 0, size);
      const mapped = copy.getMappedRange(0, size);
      for (const { name, offset, bytes } of pieces) {
        contents[name] = into[name] ?? new ArrayBuffer(bytes);
        new Uint8Array(contents[name]).set(new Uint8Array(mapped, offset, bytes));
      }
      copy.unmap();
    });
    await Promise.all(read);
    return contents as Record<Name, ArrayBuffer>;
  }
}

/** The workspace for resident items' results. They outlive the loaded items, and their buffers are of other sizes. */
export class ResultTrips extends RoundTrips {
  private columnCount = 0;

  /** Four bytes a value, with no gaps. It stays valid until `recycle`. */
  newColumn(length: number): DeviceColumn {
    return new DeviceColumn({ buffer: this.workspace.reserve(`kept ${this.columnCount++}`, length * 4) });
  }

  recycle(): void {
    this.columnCount = 0;
  }
}

/** As many workspaces as have been in use at once. */
export class TripsPool {
  private readonly all: RoundTrips[] = [];
  private readonly taken = new Set<RoundTrips>();
  private destroyed = false;

  constructor(private readonly device: GPUDevice) {}

  /** The first that is free, so that a call like the last finds buffers of the right sizes. */
  take(): { trips: RoundTrips; release(): void } {
    if (this.destroyed) throw destroyedError();
    if (this.taken.size === this.all.length) this.all.push(new RoundTrips(this.device));
    const trips = this.all.find((each) => !this.taken.has(each)) as RoundTrips;
    this.taken.add(trips);
    return { trips, release: () => void this.taken.delete(trips) };
  }

  destroy(): void {
    this.destroyed = true;
    for (const trips of this.all) trips.destroy();
  }
}
