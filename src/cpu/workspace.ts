import kernelsBase64 from '../../wasm/index.ts?wasm';
import { CurvecutError, messageOf } from '../core/errors.js';
import type { Dimensions } from '../core/types.js';
import { curveTable } from '../space/curve.js';
import { compileKernels, instantiateKernels, type Kernels } from './kernels.js';

const PAGE_BYTES = 65536;

function allocate<T>(what: string, attempt: () => T): T {
  try {
    return attempt();
  } catch (cause) {
    throw new CurvecutError('OUT_OF_MEMORY', `could not allocate ${what}`, { cause });
  }
}

const mebibytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MiB`;

/** An instance of the kernels with its memory, which is kept between calls so that they meet no page faults. */
export class Workspace {
  readonly kernels: Kernels;
  readonly chunkItems: number;
  readonly stage: number;
  /** Receives each chunk of an outline. */
  onOutline: ((length: number) => void) | undefined;

  // Byte addresses of the arrays that `layOut` placed.
  keys = 0;
  loads = 0;
  records = 0;
  queries = 0;

  // Growing the memory replaces these views, so do not hold one across `layOut` or `reserveQueries`.
  f64!: Float64Array;
  u64!: BigUint64Array;
  u32!: Uint32Array;
  i32!: Int32Array;

  private readonly curves = new Set<Dimensions>();

  constructor(
    module: WebAssembly.Module,
    private readonly memory: WebAssembly.Memory,
  ) {
    this.kernels = instantiateKernels(module, memory, (length) => this.onOutline?.(length));
    this.chunkItems = this.kernels.CHUNK_ITEMS.value;
    this.stage = this.kernels.STAGE.value;
    this.layOut(0, false);
  }

  layOut(count: number, weighted: boolean): void {
    const { kernels } = this;
    kernels.layOut(count, weighted);
    this.keys = kernels.keys.value >>> 0;
    this.loads = kernels.loads.value >>> 0;
    this.records = kernels.records.value >>> 0;
    this.queries = kernels.queries.value >>> 0;
    this.reserveQueries(0);
  }

  /** Returns the address of that many free bytes. */
  reserveQueries(bytes: number): number {
    const needed = this.queries + bytes;
    if (this.f64?.byteLength >= needed) return this.queries;
    const pages = Math.ceil((needed - this.memory.buffer.byteLength) / PAGE_BYTES) + 1;
    allocate(`${mebibytes(needed)} of working memory`, () => this.memory.grow(pages));
    const { buffer } = this.memory;
    this.f64 = new Float64Array(buffer);
    this.u64 = new BigUint64Array(buffer);
    this.u32 = new Uint32Array(buffer);
    this.i32 = new Int32Array(buffer);
    return this.queries;
  }

  /** Writes the state table that `hilbertKeys` reads, the first time it is needed. */
  useCurve(dimensions: Dimensions): void {
    if (this.curves.has(dimensions)) return;
    const { CURVE_2D, CURVE_3D } = this.kernels;
    const [address, levels] = dimensions === 2 ? [CURVE_2D.value, 4] : [CURVE_3D.value, 3];
    new Uint16Array(this.memory.buffer, address).set(curveTable(dimensions, levels));
    this.curves.add(dimensions);
  }

  forEachChunk(count: number, visit: (first: number, length: number) => void): void {
    for (let first = 0; first < count; first += this.chunkItems) visit(first, Math.min(this.chunkItems, count - first));
  }

  /** Copies `length` numbers to `address` as doubles. */
  stageDoubles(source: ArrayLike<number>, from: number, length: number, address: number): void {
    const { f64 } = this;
    if (ArrayBuffer.isView(source)) f64.set((source as Float64Array).subarray(from, from + length), address / 8);
    else for (let index = 0; index < length; index++) f64[address / 8 + index] = source[from + index];
  }

  /** An array of `count` 32-bit values, which `produce` leaves on the stage a chunk at a time. */
  collect(count: number, produce: (first: number, length: number) => void): Int32Array {
    const values = allocate(`${mebibytes(count * 4)} for the result`, () => new Int32Array(count));
    this.forEachChunk(count, (first, length) => {
      produce(first, length);
      values.set(this.i32.subarray(this.stage / 4, this.stage / 4 + length), first);
    });
    return values;
  }
}

/** WebAssembly memory never shrinks, so a workspace larger than this is left to the garbage collector when idle. */
const KEPT_BYTES = 64 * 2 ** 20;

let plainModule: WebAssembly.Module | undefined;

function createWorkspace(): Workspace {
  try {
    plainModule ??= compileKernels(kernelsBase64);
  } catch (cause) {
    const needs =
      "WebAssembly with SIMD, which --jitless or a content security policy without 'wasm-unsafe-eval' forbids";
    throw new CurvecutError('CPU_UNAVAILABLE', `the CPU backend needs ${needs}: ${messageOf(cause)}`, { cause });
  }
  // V8 reserves 10 GiB of addresses for each memory, in place of bounds checks.
  const what = 'a WebAssembly memory; under `ulimit -v`, set NODE_OPTIONS=--disable-wasm-trap-handler';
  return new Workspace(
    plainModule,
    allocate(what, () => new WebAssembly.Memory({ initial: 1 })),
  );
}

let idle: { deref(): Workspace | undefined } | undefined;

/** The idle workspace if there is one, so that nested and interleaved calls each get their own. */
export function borrowWorkspace(): Workspace {
  const workspace = idle?.deref() ?? createWorkspace();
  idle = undefined;
  return workspace;
}

export function returnWorkspace(workspace: Workspace): void {
  idle = workspace.f64.byteLength > KEPT_BYTES ? new WeakRef(workspace) : { deref: () => workspace };
}

export function withWorkspace<T>(use: (workspace: Workspace) => T): T {
  const workspace = borrowWorkspace();
  try {
    workspace.layOut(0, false);
    return use(workspace);
  } finally {
    returnWorkspace(workspace);
  }
}
