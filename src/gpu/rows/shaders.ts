// The shaders that move rows for a group, and their structs. Only the group's entry reaches them.
import floatSums from '../../../shaders/group/float-sums.wgsl?raw';
import leavers from '../../../shaders/group/leavers.wgsl?raw';
import routes from '../../../shaders/group/routes.wgsl?raw';
import rows from '../../../shaders/group/rows.wgsl?raw';
import { defineShader } from '../kernels.js';
import { defineStruct } from '../layouts.js';

/** One dispatch over `count` rows of `width` words, or of `width` values in `format` where it adds. */
export const ROW_JOB = defineStruct('RowJob', {
  count: 'u32',
  width: 'u32',
  format: 'u32',
  firstListed: 'u32',
  sourceOffset: 'u32',
  sourceStride: 'u32',
  targetOffset: 'u32',
  targetStride: 'u32',
});

export const LEAVER_JOB = defineStruct('LeaverJob', {
  capacity: 'u32',
  partCount: 'u32',
  counterOffset: 'u32',
  ownerOffset: 'u32',
  ownerStride: 'u32',
});

export const FATES = defineStruct('Fates', {
  // How many items stay, leave, are dropped and have a bad owner.
  totals: 'vec4u',
  count: 'u32',
  badItem: 'u32',
  badOwner: 'i32',
});

export const ROWS = defineShader(ROW_JOB.wgsl + floatSums + rows, 'job', 'rowList', 'sourceWords', 'targetWords');
export const LEAVERS = defineShader(LEAVER_JOB.wgsl + FATES.wgsl + leavers, 'job', 'ownerWords', 'counter');
export const ROUTES = defineShader(routes, 'job', 'routes');
