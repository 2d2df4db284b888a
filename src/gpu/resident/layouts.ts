import { defineConstants, defineStruct } from '../layouts.js';

/** A status holds an index into each of these, and users' shaders may rely on the numbers. */
export const ERRORS = [null, 'INVALID_POSITION', 'INVALID_LOAD', 'LOAD_OVERFLOW'] as const;
export const STRATEGIES = ['optimal', 'sweep', 'round-robin', 'shamrock'] as const;

export const STATUS = defineStruct('Status', { error: 'u32', index: 'u32', strategy: 'u32', loadScale: 'i32' });

export const REQUEST = defineStruct('Request', { parts: 'u32', strategy: 'u32', inferFrame: 'u32' });

export const CUT = defineStruct('Cut', {
  // The prefix or the curve index to reach.
  goal: 'vec2u',
  prefix: 'vec2u',
  // The items from (key, item) on in curve order are after the cut.
  key: 'vec2u',
  item: 'u32',
  curveIndex: 'u32',
});

const numbered = (names: readonly (string | null)[]): Record<string, number> =>
  Object.fromEntries(names.map((name, index) => [(name ?? 'none').replace('-', '_'), index]));

export const RESIDENT_WGSL =
  defineConstants(numbered(ERRORS), 'ERROR_') +
  defineConstants(numbered(STRATEGIES), 'STRATEGY_') +
  STATUS.wgsl +
  REQUEST.wgsl +
  CUT.wgsl;
