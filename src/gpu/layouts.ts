// The constants and structs that TypeScript and WGSL share. Their WGSL declarations are made from these.
import { LATTICE_LIMIT } from '../space/lattice.js';
import { STRAY_RULE } from '../space/strays.js';

/** Threads of a workgroup. It is also the sort's number of digits, and the size of a survey's sample. */
export const THREADS = 256;
/** Entries that a workgroup sorts or scans at a time. */
export const TILE = 2048;
/** Enough workgroups to fill the largest GPUs, and few enough that each can add up the results of the others. */
export const MAX_GROUPS = 1024;
export const BAND = 32;
/** The merge sort's first runs, of which each thread holds a pair of entries, and the passes that merge them. */
export const MERGE_RUN = 2 * THREADS;
export const MERGE_PASSES = 3;

/** Levels of the curve a look-up, such that the table fits in workgroup memory. */
export const CURVE_LEVELS = { 2: 4, 3: 2 } as const;
const CURVE_WORDS = 1536;

export const FORMATS = { none: 0, u32: 1, u64: 2, f32: 3, f64: 4 } as const;
export type Format = keyof typeof FORMATS;
export const FORMAT_BYTES = { none: 0, u32: 4, u64: 8, f32: 4, f64: 8 } as const;

/** Alignment and size, in 32-bit words. */
const TYPES = {
  u32: [1, 1],
  i32: [1, 1],
  vec2u: [2, 2],
  vec4u: [4, 4],
  'array<vec2u, 3>': [2, 6],
  'array<vec4u, 3>': [4, 12],
};

export interface Struct<Field extends string> {
  wgsl: string;
  bytes: number;
  /** Each field's offset in words. */
  at: Record<Field, number>;
}

export function defineStruct<Field extends string>(
  name: string,
  fields: Record<Field, keyof typeof TYPES>,
): Struct<Field> {
  const at = {} as Record<Field, number>;
  let words = 0;
  let widest = 1;
  let members = '';
  for (const field in fields) {
    const [alignment, size] = TYPES[fields[field]];
    at[field] = Math.ceil(words / alignment) * alignment;
    words = at[field] + size;
    widest = Math.max(widest, alignment);
    members += `${field}: ${fields[field]}, `;
  }
  return { wgsl: `struct ${name} { ${members}}\n`, bytes: Math.ceil(words / widest) * widest * 4, at };
}

/** Fields that are left out are 0. */
export function encodeStruct<Field extends string>(
  { at, bytes }: Struct<Field>,
  fields: Partial<Record<Field, number>>,
): Uint32Array<ArrayBuffer> {
  const words = new Uint32Array(bytes / 4);
  for (const field in fields) words[at[field]] = fields[field] as number;
  return words;
}

function defineConstants(constants: Record<string, number>, prefix = ''): string {
  const declare = ([name, value]: [string, number]): string => `const ${prefix}${name.toUpperCase()} = ${value}u;\n`;
  return Object.entries(constants).map(declare).join('');
}

/** One call's settings. Offsets and strides are in words. */
export const PARAMS = defineStruct('Params', {
  // For each axis, as ordered integers: the frame's `min`, and the least coordinate that is in the last cell.
  edges: 'array<vec4u, 3>',
  // For each periodic axis, from its Period: (min, max) as ordered integers, (ticks, phase), and (low, tickExponent).
  periodFaces: 'array<vec4u, 3>',
  periodTicks: 'array<vec4u, 3>',
  periodLows: 'array<vec4u, 3>',
  // For each scaled one, from its CellScale: (factor, shift, unitExponent, origin) and (bias, first), with the factor
  // and the 64 bits of the bias times 2^shift.
  periodScales: 'array<vec4u, 3>',
  periodBiases: 'array<vec4u, 3>',
  exponent: 'i32',
  loadScale: 'i32',
  count: 'u32',
  // The count in the caller's buffer was more than `count`.
  isCountTooLarge: 'u32',
  itemGroups: 'u32',
  sampleLength: 'u32',
  // 0 with keys.
  dimensions: 'u32',
  axisBits: 'u32',
  curveLevels: 'u32',
  placeFormat: 'u32',
  placeOffset: 'u32',
  placeStride: 'u32',
  loadFormat: 'u32',
  loadOffset: 'u32',
  loadStride: 'u32',
  ownerOffset: 'u32',
  ownerStride: 'u32',
});

// In the results of both reductions a minimum is kept complemented ("not"), so that all zeros stands for no items.

export const SURVEY = defineStruct('Survey', {
  notLeast: 'array<vec2u, 3>',
  greatest: 'array<vec2u, 3>',
  largestLoad: 'vec2u',
  total: 'vec2u',
  // Some load is not whole, or the total is 2^64 or more.
  inexact: 'u32',
  notBadPosition: 'u32',
  notBadLoad: 'u32',
});

export const SUMMARY = defineStruct('Summary', {
  // The bits that are 1, and those that are 0, in some key.
  ones: 'vec2u',
  zeros: 'vec2u',
  total: 'vec2u',
  heaviest: 'vec2u',
  notLightest: 'vec2u',
  // The last item on the curve.
  lastKey: 'vec2u',
  lastLoad: 'vec2u',
  afterLastItem: 'u32',
});

/** A status holds an index into each of these, and users' shaders may rely on the numbers. */
export const ERRORS = [null, 'INVALID_POSITION', 'INVALID_LOAD', 'LOAD_OVERFLOW', 'LIMIT_EXCEEDED'] as const;
export const STRATEGIES = ['optimal', 'sweep', 'round-robin', 'shamrock'] as const;

export const STATUS = defineStruct('Status', { error: 'u32', index: 'u32', strategy: 'u32', loadScale: 'i32' });

export const REQUEST = defineStruct('Request', {
  parts: 'u32',
  strategy: 'u32',
  inferFrame: 'u32',
  counterOffset: 'u32',
});

export const CANDIDATE = defineStruct('Candidate', {
  // The prefix or the curve index to reach.
  goal: 'vec2u',
  prefix: 'vec2u',
  // The items from (key, item) on in curve order are after it.
  key: 'vec2u',
  item: 'u32',
  curveIndex: 'u32',
});

export const FOUND_ITEM = defineStruct('FoundItem', {
  // The prefixes before and after it.
  start: 'vec2u',
  end: 'vec2u',
  key: 'vec2u',
  nextKey: 'vec2u',
  // The curve indices at which the runs of those keys start and end.
  run: 'vec2u',
  nextRun: 'vec2u',
  item: 'u32',
  nextItem: 'u32',
  curveIndex: 'u32',
  slot: 'u32',
});

/** A plane of a tree of boxes. Its cell is given in the order in which the axes are compared. */
export const PLANE = defineStruct('Plane', {
  axis: 'u32',
  first: 'u32',
  second: 'u32',
  third: 'u32',
  // A plane's index, or the complement of a leaf's.
  lower: 'i32',
  upper: 'i32',
});

/** What becomes of a box: its items go to box `lower`, or from the pivot on to the next. */
export const DIVISION = defineStruct('Division', {
  pivotKey: 'vec2u',
  pivotItem: 'u32',
  lower: 'u32',
  lowerAxis: 'u32',
  upperAxis: 'u32',
});

/** A `Search` of src/core/boxed-items.ts, with its `Ruler`. Only the items from `low` to `high` are tallied. */
export const SEARCH = defineStruct('Search', {
  low: 'vec2u',
  high: 'vec2u',
  first: 'vec2u',
  shift: 'u32',
  // The marks are indices among the items whose key is `high`.
  isTie: 'u32',
  goal: 'vec2u',
  loadBefore: 'vec2u',
  loadThrough: 'vec2u',
  countBefore: 'u32',
  countThrough: 'u32',
  isByCount: 'u32',
});

/** The lattice of a search for ghosts, and how far the search has come. */
export const GHOST_PARAMS = defineStruct('GhostParams', {
  // For each axis, as ordered integers: the coordinates at the lattice's two limits.
  edges: 'array<vec4u, 3>',
  // Modulo 2^32.
  origins: 'vec4u',
  // A binary64, for radii in the caller's buffer.
  mostRadius: 'vec2u',
  exponent: 'i32',
  // The first of the clumps that are being split, and of those that they become.
  firstParent: 'u32',
  firstChild: 'u32',
  // The first of the copies that are being listed.
  firstSlot: 'u32',
});

const numbered = (names: readonly (string | null)[]): Record<string, number> =>
  Object.fromEntries(names.map((name, index) => [(name ?? 'none').replace('-', '_'), index]));

/** Every shader starts with these. */
export const SHARED_WGSL =
  defineConstants({ THREADS, TILE, MAX_GROUPS, BAND, MERGE_RUN, MERGE_PASSES, CURVE_WORDS, LATTICE_LIMIT }) +
  defineConstants(STRAY_RULE) +
  defineConstants(FORMATS, 'FORMAT_') +
  defineConstants(numbered(ERRORS), 'ERROR_') +
  defineConstants(numbered(STRATEGIES), 'STRATEGY_') +
  [PARAMS, SURVEY, SUMMARY, STATUS, REQUEST, CANDIDATE, FOUND_ITEM, PLANE, DIVISION, SEARCH, GHOST_PARAMS]
    .map(({ wgsl }) => wgsl)
    .join('');
