import { isArrayOf } from '../core/check-items.js';
import { CurvecutError } from '../core/errors.js';
import { type Run, runSync, type Task } from '../core/task.js';
import type { Loads } from '../core/types.js';
import { instantiateKernels, type Kernels, type TaskName } from './kernels.js';

const PAGE_BYTES = 65536;
const VECTOR_BYTES = 16;
/** A pass can pause this often. Its threads wait for each other first, which takes about as long as one task. */
const SLICE_MS = 15;

const toVectors = (bytes: number): number => Math.ceil(bytes / VECTOR_BYTES) * VECTOR_BYTES;

export function allocate<T>(what: string, attempt: () => T): T {
  try {
    return attempt();
  } catch (cause) {
    throw new CurvecutError('OUT_OF_MEMORY', `could not allocate ${what}`, { cause });
  }
}

const mebibytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MiB`;

export const allocateColumn = (count: number, shared = false): Int32Array =>
  allocate(`${mebibytes(count * 4)} for the result`, () =>
    shared ? new Int32Array(new SharedArrayBuffer(count * 4)) : new Int32Array(count),
  );

/** Values that the kernels read, which are copied into the workspace a chunk at a time. */
export interface PassInput {
  values: ArrayLike<number | bigint>;
  perItem: number;
  /** The type that they get there. */
  type: 'f32' | 'f64' | 'i32' | 'u32' | 'u64';
  /** Where they start: in bytes from the start of the chunk's slot, or as an address if they stay for the whole call. */
  at: number;
  stays?: boolean;
}

/** What goes on around each task of a pass. */
export interface Pass {
  inputs?: PassInput[];
  /** Receives the value for each item that the task leaves in its slot. */
  output?: Int32Array;
  /** After the task, on the calling thread and in the order of the chunks: uses what it left in the slot. */
  take?(chunk: number, slot: number): void;
  /** How many tasks there are, if not one for each chunk of items. */
  tasks?: number;
  /** Keeps the pass from the helper threads. */
  alone?: boolean;
}

/** An instance of the kernels with its memory, which is kept between calls so that they meet no page faults. */
export class Workspace {
  readonly kernels: Kernels;
  readonly chunkItems: number;
  /** The first slot. */
  readonly stage: number;
  count = 0;
  /** That of the call which has the workspace. */
  run: Run = runSync;

  // Growing the memory replaces these views, so do not hold one across `layOut` or `reserveQueries`.
  f64!: Float64Array;
  f32!: Float32Array;
  u64!: BigUint64Array;
  u32!: Uint32Array;
  i32!: Int32Array;

  private firstFree = 0;
  private canShareSorts = false;

  constructor(
    module: WebAssembly.Module,
    private readonly memory: WebAssembly.Memory,
    readonly threads = 1,
    readonly slots = 1,
  ) {
    this.kernels = { ...instantiateKernels(module, memory) };
    this.chunkItems = this.kernels.CHUNK_ITEMS.value;
    this.stage = this.kernels.slotAt(0);
    this.kernels.layOutThreads(threads, slots);
    this.layOut(0, false);
  }

  /** Adds the kernels of another module, which work on the same memory. */
  addKernels(module: WebAssembly.Module): void {
    Object.assign(this.kernels, instantiateKernels(module, this.memory));
  }

  layOut(count: number, hasLoads: boolean): void {
    this.count = count;
    this.setFirstFree(this.kernels.layOutItems(count, hasLoads) >>> 0);
  }

  /** Ends the counting of items into buckets, and makes room to sort them. */
  scanBuckets(): void {
    const { kernels, threads } = this;
    const largestBucket = kernels.scanBuckets();
    // Each thread needs room for the largest bucket. One that large is most of the work anyway.
    this.canShareSorts = threads * largestBucket <= this.count;
    const start = kernels.layOutScratch(0, 0) >>> 0;
    const end = kernels.layOutScratch(this.canShareSorts ? threads : 1, largestBucket);
    this.setFirstFree(start + ((end - start) >>> 0));
  }

  private setFirstFree(address: number): void {
    this.firstFree = address;
    this.reserveQueries(0);
  }

  /** Returns the address of that many free bytes. They keep their contents until the items are laid out or scanned. */
  reserveQueries(bytes: number): number {
    const needed = this.firstFree + bytes;
    if (this.f64?.byteLength >= needed) return this.firstFree;
    const pages = Math.ceil((needed - this.memory.buffer.byteLength) / PAGE_BYTES) + 1;
    allocate(`${mebibytes(needed)} of working memory`, () => this.memory.grow(pages));
    const { buffer } = this.memory;
    this.f64 = new Float64Array(buffer);
    this.f32 = new Float32Array(buffer);
    this.u64 = new BigUint64Array(buffer);
    this.u32 = new Uint32Array(buffer);
    this.i32 = new Int32Array(buffer);
    return this.firstFree;
  }

  /** Copies arrays into the free memory, in turn, and gives their addresses. A number leaves that many bytes as they are. */
  place(...areas: (ArrayBufferView | number)[]): number[] {
    const sizes = areas.map((area) => toVectors(typeof area === 'number' ? area : area.byteLength));
    let end = toVectors(this.reserveQueries(sizes.reduce((sum, size) => sum + size, VECTOR_BYTES)));
    const memory = new Uint8Array(this.u32.buffer);
    return areas.map((area, index) => {
      if (typeof area !== 'number') memory.set(new Uint8Array(area.buffer, area.byteOffset, area.byteLength), end);
      end += sizes[index];
      return end - sizes[index];
    });
  }

  /** Runs a task on each chunk of the items. */
  *share(name: TaskName, pass: Pass = {}): Task<void> {
    for (let next = 0, tasks = this.countTasks(pass); next < tasks; ) {
      next = this.runTasks(name, pass, next, performance.now() + SLICE_MS);
      yield;
    }
  }

  /** Begins tasks from `first` on until a time, and ends all that it began. Gives the next task. */
  protected runTasks(name: TaskName, pass: Pass, first: number, until: number): number {
    const { stage } = this;
    const task = this.kernels[name];
    let chunk = first;
    for (
      const tasks = this.countTasks(pass);
      chunk < tasks && (chunk === first || performance.now() < until);
      chunk++
    ) {
      for (const input of pass.inputs ?? []) this.copyIn(input, chunk, stage);
      task(chunk, stage, 0);
      if (pass.output) this.copyOut(pass.output, chunk, stage);
      pass.take?.(chunk, stage);
    }
    return chunk;
  }

  protected countTasks(pass: Pass): number {
    return pass.tasks ?? Math.ceil(this.count / this.chunkItems);
  }

  /** Brings together the items of the marked buckets. Without a next task, each is sorted by the first look-up in it. */
  *gatherMarked(next?: 'sortMarked' | 'weighMarked'): Task<void> {
    const { kernels } = this;
    if (kernels.markedBuckets() === 0) return;
    if (kernels.listedBuckets() > 0) yield* this.share('listMarked', { take: (_, slot) => kernels.placeListed(slot) });
    const alone = !this.canShareSorts || kernels.markedItems() < this.chunkItems;
    if (next) yield* this.share(next, { tasks: kernels.countSortTasks(), alone });
    kernels.clearMarks();
  }

  forEachChunk(count: number, visit: (first: number, length: number) => void): void {
    for (let first = 0; first < count; first += this.chunkItems) visit(first, Math.min(this.chunkItems, count - first));
  }

  copyIn({ values, perItem, type, at, stays }: PassInput, chunk: number, slot: number): void {
    const target = this[type] as Float64Array;
    const first = chunk * this.chunkItems * perItem;
    const end = Math.min(values.length, first + this.chunkItems * perItem);
    const to = stays ? at / target.BYTES_PER_ELEMENT + first : (slot + at) / target.BYTES_PER_ELEMENT;
    if (ArrayBuffer.isView(values)) target.set((values as unknown as Float64Array).subarray(first, end), to);
    else for (let index = first; index < end; index++) target[to + index - first] = values[index] as number;
  }

  copyOut(output: Int32Array, chunk: number, slot: number): void {
    const first = chunk * this.chunkItems;
    output.set(this.i32.subarray(slot / 4, slot / 4 + Math.min(this.chunkItems, output.length - first)), first);
  }

  /** A 32-bit value for each item, which a task leaves in its slot. */
  *collectShared(name: TaskName, output = allocateColumn(this.count)): Task<Int32Array> {
    yield* this.share(name, { output });
    return output;
  }

  /** It cannot fail, and may run while another call has the workspace. */
  copyColumn(from: Int32Array, to: Int32Array): void {
    to.set(from);
  }
}

/** Whether other threads can reach the values. */
export const isShared = (values: unknown): boolean =>
  ArrayBuffer.isView(values) && values.buffer[Symbol.toStringTag] === 'SharedArrayBuffer';

/**
 * Where in a slot an array's values should start. V8 copies to shared memory a byte at a time, ten times slower,
 * unless source and target are equally far from a multiple of 8.
 */
export const skewOf = (source: Loads): number => (ArrayBuffer.isView(source) ? source.byteOffset % 8 : 0);

export const isFloat32 = (source: Loads): boolean => isArrayOf(source, 'Float32Array');
