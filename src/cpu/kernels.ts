import indexText from '../../wasm/index.ts?wasm';
import { CurvecutError, messageOf } from '../core/errors.js';

// Here it comes before the code that names its kernels, as `toText` in scripts/vite-assemblyscript.js expects.
export const kernelsText: string = indexText;

type Address = number;
type Flag = 0 | 1;
type Constant = { readonly value: number };

/** The kernels that any thread may run on one chunk; see `Workspace.share`. */
export type TaskName =
  | 'boundChunk'
  | 'boundAndQuantise'
  | 'surveyLoads'
  | 'sumLoads'
  | 'roundLoads'
  | 'arrangeKeys'
  | 'arrangeCells'
  | 'arrangeOnCurve'
  | 'keepCells'
  | 'keepSurveyedCells'
  | 'sortSection'
  | 'divideBoxes'
  | 'answerBoxes'
  | 'spreadValues'
  | 'writeBoxValues'
  | 'listMarked'
  | 'sortMarked'
  | 'weighMarked'
  | 'lookUpOwners'
  | 'measureClumps'
  | 'splitClumps'
  | 'matchItems'
  | 'countSlab'
  | 'placeSlab'
  | 'writeOrder';

/** The exports of wasm/index.ts and queries.ts, which document each. Addresses and u64 come back as signed numbers. */
export interface Kernels
  extends Record<TaskName, (chunk: number, slot: Address, thread: number) => void>,
    Record<'CHUNK_ITEMS' | 'BOX_BYTES' | 'SLOT_BYTES' | 'FLOAT32_LOADS' | 'FLOAT64_LOADS' | 'UINT32_LOADS', Constant>,
    Record<'FOUND_START' | 'PERIODS' | 'PLANE_BYTES' | 'SAMPLE_ITEMS' | 'SAMPLE_KEYS', Constant> {
  layOutThreads(threads: number, slots: number): void;
  layOutItems(count: number, hasLoads: boolean): Address;
  layOutScratch(sortingThreads: number, largestBucket: number): Address;
  slotAt(index: number): Address;
  recordAt(curveIndex: number): Address;
  keysOfChunk(chunk: number): Address;
  loadsOfChunk(chunk: number): Address;

  describePoints(dimensions: number, isFloat32: boolean, skew: number): void;
  clearBounds(): void;
  boundPoints(slot: Address, length: number, thread: number): void;
  leastOn(axis: number): number;
  greatestOn(axis: number): number;

  describeLoads(type: number, skew: number, factor: number, secondFactor: number): void;
  mergeTotals(): Flag;
  totalLoad(): bigint;
  lightestLoad(): bigint;
  heaviestLoad(): bigint;
  largestGivenLoad(): number;
  typicalLoad(): number;

  setGrid(factor: number, secondFactor: number, lastCell: number): void;
  setGridAxis(axis: number, offset: number, origin: number): void;
  fitChunkCells(): Flag;
  quantise(slot: Address, length: number, cells: Address): void;
  packCells(indices: Address, length: number, dimensions: number, cells: Address): void;
  hilbertKeys(cells: Address, length: number, dimensions: number, keys: Address, thread: number): void;

  chooseSample(most: number): number;
  planEvenBuckets(sampleSize: number, hasFewCuts: boolean): Flag;
  planBuckets(sampleSize: number, sparseDimensions: number): void;
  clearCounts(): void;
  scanBuckets(): number;

  markAll(): void;
  markedBuckets(): number;
  markedItems(): number;
  listedBuckets(): number;
  placeListed(slot: Address): void;
  countSortTasks(): number;
  clearMarks(): void;

  findItem(offset: bigint): number;
  estimatePrefixes(curveIndices: Address, length: number): void;
  findPrefix(curveIndex: number): Flag;
  findTieEdge(curveIndex: number, isEnd: boolean): number;
  markIntervals(byLoad: Address, byCurveIndex: Address): void;
  markCurveIndices(questions: Address, length: number): void;
  listStretch(from: number, to: number, keys: Address, loads: Address): void;
  keysAt(questions: Address, length: number, runStarts: Address, runEnds: Address, keys: Address): void;
  markKeys(questions: Address, length: number, withEnds: boolean): void;
  findKeys(
    questions: Address,
    length: number,
    runStarts: Address,
    runEnds: Address,
    prefixes: Address,
    withEnds: boolean,
  ): void;
  planOwners(starts: Address, owners: Address, length: number): void;
  tallyOwners(owners: Address, partLoads: Address, partCounts: Address): void;
  countTiedOwners(owners: Address): number;

  readonly CLUMP_BYTES: Constant;
  planBins(bins: number, sectionItems: number, clumps: Address, lists: Address): void;
  useBoxes(first: Address, count: number, boxesATask: number, heirs: Address): void;
  describeBox(box: Address, first: Address, end: Address, axis: number): void;
  planDivision(box: Address, pivotKey: bigint, pivotItem: number, heir: number): number;
  askTally(
    box: Address,
    answer: Address,
    low: bigint,
    high: bigint,
    isTie: boolean,
    ...ruler: [bigint, number, number]
  ): void;
  askOutline(box: Address, answer: Address, low: bigint, high: bigint): void;
  askSelection(box: Address, answer: Address, isByLoad: boolean, goal: bigint, splitsTies: boolean): void;
  labelClumps(box: Address, value: number): void;

  readonly ENTRY_BYTES: Constant;
  readonly TRIALS: Constant;
  readonly PRICES: Constant;
  unpackCells(cells: Address, length: number, dimensions: number, indices: Address): void;
  measureSpacings(cells: Address, count: number, points: Address, spacings: Address): void;
  listSample(count: number, dimensions: number, ...columns: Address[]): void;
  sortSample(from: number, to: number, cellBits: number): void;
  partSample(from: number, to: number, axis: number, x: number, y: number, z: number, keepsCell: boolean): number;
  describeSample(hasLoads: boolean, chance: number, around: number, priceOfExcess: number): void;
  priceSplits(from: number, to: number, trials: number, parts: number): void;
  measureSplit(from: number, to: number, axis: number, layer: number, parts: number): void;

  packPlanes(planes: Address, count: number, dimensions: number, ...columns: Address[]): void;
  locateCells(cells: Address, length: number, dimensions: number, planes: Address, root: number, owners: Address): void;
  indexStarts(starts: Address, length: number, bits: number): void;
  locateKeys(keys: Address, length: number, starts: Address, owners: Address): void;

  readonly MATCHED_ITEMS: Constant;
  describeGhostItems(count: number, points: Address, clumps: Address): void;
  clearBoxes(boxes: Address, count: number, threads: number): void;
  mergeBoxes(): void;
  describeLattice(radii: Address, scale: number, ...origins: number[]): void;
  werePointsFinite(): Flag;
  describeSplits(splits: Address, firstSplit: number, firstChild: number): void;
  batchBytes(mostBlocks: number): number;
  describeCandidates(
    scopes: Address,
    blocks: Address,
    destinations: Address,
    batches: Address,
    mostBlocks: number,
  ): void;
  copiesIn(slot: Address): Address;
  countCopiesIn(slot: Address): number;
  matchNextBatch(slot: Address): Flag;
  describeCopies(count: number, slabPairs: number, partCount: number, dimensions: number, ...areas: Address[]): void;
  scanSlabs(slabs: number): void;

  encloseClumps(clumps: Address, from: Address, to: Address, box: Address): void;
  halveClumps(clumps: Address, from: Address, to: Address, box: Address): number;
  keepNearZones(box: Address, zones: Address, from: Address, to: Address): number;
  pruneZones(clump: Address, zones: Address, from: Address, to: Address, tally: Address): number;
  packZones(...values: number[]): void;
}

/** The inverse of `toDigits` in scripts/vite-assemblyscript.js. */
function fromDigits(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let at = 0, isName = false; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 32;
    if (digit < 0) isName = !isName;
    else if (isName) bytes[length++] = digit + 32;
    else bytes[length++] = (digit < 93 ? digit : 93 * (digit - 92) + text.charCodeAt(++at) - 32) - 8;
  }
  return bytes.subarray(0, length);
}

/** @param text a module, as `toText` there writes it */
export function compileKernels(text: string): WebAssembly.Module {
  const [indices, code, names] = text.split('\n');
  const [locals, others] = [indices, names + code].map(fromDigits);
  const bytes = new Uint8Array(locals.length + others.length);
  for (let at = 0, local = 0; at < bytes.length; at++) {
    const byte = others[at - local];
    bytes[at] = byte;
    if (byte >= 32 && byte <= 34) bytes[++at] = locals[local++];
  }
  try {
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    const needs =
      "WebAssembly with SIMD, which --jitless or a content security policy without 'wasm-unsafe-eval' forbids";
    throw new CurvecutError('CPU_UNAVAILABLE', `the CPU backend needs ${needs}: ${messageOf(cause)}`, { cause });
  }
}

export function instantiateKernels(module: WebAssembly.Module, memory: WebAssembly.Memory): Kernels {
  return new WebAssembly.Instance(module, { env: { memory } }).exports as unknown as Kernels;
}
