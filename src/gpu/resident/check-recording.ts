// Everything about a recording that the host can know is checked before a command is recorded, since WebGPU would
// only void the caller's whole encoder, and a shader that reads past a buffer's end gets no error at all.
import { checkBox, checkDimensions } from '../../core/check-items.js';
import { CurvecutError, type ErrorCode, expected } from '../../core/errors.js';
import type { Frame } from '../../core/types.js';
import { frameAround } from '../../space/frame.js';
import type { BufferName } from '../buffer-names.js';
import { FORMAT_BYTES, type Format } from '../layouts.js';
import type { Column, Job } from '../params.js';
import type { Bindings } from '../recorder.js';
import { USAGE } from '../workspace.js';
import { STATUS_BYTES } from './status.js';
import type { BufferColumn, BufferTarget, PrepareOptions, RecordOptions } from './types.js';

/** A copy from the start of a workspace buffer into the caller's. */
export interface Copy extends Required<BufferTarget> {
  source: BufferName;
  bytes: number;
}

export interface Recording {
  job: Omit<Job, 'bucketSize'>;
  /** Null if the device is to infer it, or with keys. */
  frame: Frame | null;
  bindings: Bindings;
  copies: Copy[];
}

export function checkWhole(code: ErrorCode, name: string, value: number, least: number): number {
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw expected(code, name, `a whole number of at least ${least}`, value);
}

function checkBytes(name: string, bytes: number, least: number): number {
  if (checkWhole('INVALID_OPTION', name, bytes, least) % 4 === 0) return bytes;
  throw expected('INVALID_OPTION', name, 'a multiple of 4 bytes', bytes);
}

function checkTarget(
  name: string,
  target: BufferTarget,
  bytes: number,
  usage: keyof typeof USAGE,
): Required<BufferTarget> {
  const buffer = target?.buffer;
  if (typeof buffer?.usage !== 'number') throw expected('INVALID_OPTION', `${name}.buffer`, 'a GPUBuffer', buffer);
  if (!(buffer.usage & USAGE[usage]))
    throw new CurvecutError('INVALID_OPTION', `${name}.buffer must have ${usage} usage`);
  const offset = checkBytes(`${name}.offset`, target.offset ?? 0, 0);
  if (offset + bytes > buffer.size) {
    throw expected('INVALID_OPTION', `${name}.buffer.size`, `at least ${offset + bytes} bytes`, buffer.size);
  }
  return { buffer, offset };
}

function checkFormat(name: string, format: Format, allowed: Format[]): Format {
  if (allowed.includes(format)) return format;
  throw expected('INVALID_OPTION', `${name}.format`, `one of ${allowed.join(', ')}`, format);
}

export function checkRecording(
  { limits }: GPUDevice,
  { maxCount, parts, strategy }: Required<PrepareOptions>,
  options: RecordOptions,
): Recording {
  const count = checkWhole('INVALID_ITEMS', 'count', options?.count, 0);
  if (count > maxCount) throw expected('LIMIT_EXCEEDED', 'count', `at most the prepared maxCount (${maxCount})`, count);
  const { positions, keys, bounds, loads } = options;
  if ((positions === undefined) === (keys === undefined)) {
    throw new CurvecutError(
      'INVALID_ITEMS',
      'a recording must have either positions (with dimensions) or keys, not both',
    );
  }
  if (keys && bounds !== undefined) throw new CurvecutError('INVALID_ITEMS', 'bounds go with positions, not with keys');
  if (loads !== undefined && strategy === 'optimal') {
    const message =
      "strategy optimal takes no loads in a recorded balance; prepare with 'shamrock' or 'sweep', or use createBalancer";
    throw new CurvecutError('INVALID_OPTION', message);
  }

  const bindings: Bindings = { loads: 'unread' };
  /** A binding must start at an aligned offset, so the shader is told the rest. */
  const bind = (binding: BufferName, name: string, column: BufferColumn, format: Format, width = 1): Column => {
    const itemBytes = width * FORMAT_BYTES[format];
    const stride = checkBytes(`${name}.stride`, column?.stride ?? itemBytes, itemBytes);
    const bytes = count === 0 ? 0 : (count - 1) * stride + itemBytes;
    const { buffer, offset } = checkTarget(name, column, bytes, 'STORAGE');
    const rest = offset % limits.minStorageBufferOffsetAlignment;
    if (rest + bytes > limits.maxStorageBufferBindingSize) {
      const most = `at most the device's maxStorageBufferBindingSize (${limits.maxStorageBufferBindingSize})`;
      throw expected('LIMIT_EXCEEDED', `the bytes that ${name} span`, most, rest + bytes);
    }
    const standIn = binding === 'owners' ? 'unwritten' : 'unread';
    bindings[binding] = count === 0 ? standIn : { buffer, offset: offset - rest, size: rest + bytes };
    return { format, offset: rest, stride };
  };

  const dimensions = keys ? 0 : checkDimensions(options.dimensions);
  const places = keys
    ? bind('places', 'keys', keys, 'u64')
    : bind(
        'places',
        'positions',
        positions,
        checkFormat('positions', positions?.format ?? 'f32', ['f32', 'f64']),
        dimensions,
      );
  const loadColumn: Column =
    loads === undefined
      ? { format: 'none', offset: 0, stride: 0 }
      : bind('loads', 'loads', loads, checkFormat('loads', loads?.format, ['u32', 'u64', 'f32', 'f64']));
  const owners = bind('owners', 'owners', options.owners, 'u32');
  // One dispatch reads the keys and writes the owners, and WebGPU forbids that within one buffer.
  const storeKeys = !keys || places.offset !== 0 || places.stride !== 8 || keys.buffer === options.owners.buffer;
  if (!storeKeys) bindings.keys = bindings.places;

  const sizes = { partLoads: parts * 8, partStarts: (parts + 1) * 4, order: count * 4, status: STATUS_BYTES };
  const copies = Object.entries(sizes).flatMap(([name, bytes]) => {
    const target = options[name as keyof typeof sizes];
    const source = name === 'order' ? 'listItems' : (name as BufferName);
    return target === undefined ? [] : [{ ...checkTarget(name, target, bytes, 'COPY_DST'), source, bytes }];
  });
  const frame =
    dimensions && bounds !== undefined ? frameAround(checkBox('bounds', bounds, dimensions), dimensions) : null;
  return { job: { count, dimensions, places, loads: loadColumn, owners, storeKeys }, frame, bindings, copies };
}
