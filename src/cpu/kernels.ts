type Address = number;
type Flag = 0 | 1;
type Global = { readonly value: number };

/** The exports of wasm/index.ts, which documents each. */
export interface Kernels
  extends Record<'BOUNDS' | 'CURVE_2D' | 'CURVE_3D' | 'FOUND' | 'GRID' | 'PERIODS' | 'STAGE' | 'TOTALS', Global>,
    Record<'CHUNK_ITEMS' | 'STAGE_BYTES' | 'keys' | 'loads' | 'records' | 'scratch' | 'queries', Global> {
  layOut(count: number, weighted: boolean): void;
  extendBounds(coordinates: Address, length: number): Flag;
  surveyLoads(first: number, length: number): void;
  surveyFloatLoads(source: Address, first: number, length: number): number;
  roundLoads(source: Address, first: number, length: number, factor: number, secondFactor: number): void;
  quantise(coordinates: Address, length: number): Flag;
  hilbertKeys(cells: Address, length: number, dimensions: number, keys: Address): void;
  formulaKeys(cells: Address, length: number, axes: number, choices: Address, formulas: Address, keys: Address): void;
  clearKeyRange(): void;
  extendKeyRange(first: number, length: number): number;
  planBuckets(): void;
  countBuckets(): void;
  scanBuckets(): void;
  markAll(): void;
  sortMarked(): void;
  gatherMarked(): void;
  findItem(offset: bigint): number;
  findPrefix(curveIndex: number): Flag;
  markOutline(byLoad: Address, byCurveIndex: Address): number;
  writeOutline(byLoad: Address, byCurveIndex: Address): void;
  keysAt(questions: Address, length: number): void;
  findKeys(questions: Address, length: number, withEnds: boolean): void;
  bucketOwners(starts: Address, owners: Address, length: number): void;
  lookUpOwners(first: number, length: number, owners: Address): void;
  writeOrder(first: number, length: number, order: Address): void;
  tallyOwners(owners: Address, partLoads: Address, partCounts: Address): void;
  countTiedOwners(owners: Address): number;
  indexStarts(starts: Address, length: number, bits: number): void;
  locateKeys(keys: Address, length: number, starts: Address, owners: Address): void;
}

export function compileKernels(base64: string): WebAssembly.Module {
  return new WebAssembly.Module(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
}

export function instantiateKernels(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  takeOutline: (length: number) => void,
): Kernels {
  return new WebAssembly.Instance(module, { env: { memory }, outline: { takeOutline } }).exports as unknown as Kernels;
}
