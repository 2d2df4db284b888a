// Checks the caller's buffers before any command uses them. WebGPU would only void a whole encoder, and a shader that
// reads past a buffer's end gets no error at all.
import type { CheckedItems } from '../../core/backend.js';
import { checkDimensions, checkItems } from '../../core/check-items.js';
import { CurvecutError, type ErrorCode, expected } from '../../core/errors.js';
import type { Items } from '../../core/types.js';
import { type DeviceColumn, proxyInFormat } from '../columns.js';
import { FORMAT_BYTES, type Format } from '../layouts.js';
import { USAGE } from '../workspace.js';
import type { BufferColumn, BufferTarget, ItemColumns, ResidentItems } from './types.js';

const LOAD_FORMATS: Format[] = ['u32', 'u64', 'f32', 'f64'];

export function checkWhole(code: ErrorCode, name: string, value: unknown, least: number): number {
  if (Number.isSafeInteger(value) && (value as number) >= least) return value as number;
  throw expected(code, name, `a whole number of at least ${least}`, value);
}

function checkBytes(name: string, bytes: number, least: number): number {
  if (checkWhole('INVALID_OPTION', name, bytes, least) % 4 === 0) return bytes;
  throw expected('INVALID_OPTION', name, 'a multiple of 4 bytes', bytes);
}

export function checkTarget(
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

function checkFormat(name: string, format: Format | undefined, allowed: Format[]): Format {
  if (format !== undefined && allowed.includes(format)) return format;
  throw expected('INVALID_OPTION', `${name}.format`, `one of ${allowed.join(', ')}`, format);
}

/** Checks columns of `count` items. */
export class ColumnChecker {
  constructor(
    private readonly limits: GPUSupportedLimits,
    readonly count: number,
  ) {}

  /** A binding must start at an aligned offset, so the shader is told the rest. */
  column(name: string, column: BufferColumn, format: Format, width = 1): DeviceColumn {
    const { count, limits } = this;
    const itemBytes = width * FORMAT_BYTES[format];
    const stride = checkBytes(`${name}.stride`, column?.stride ?? itemBytes, itemBytes);
    const bytes = count === 0 ? 0 : (count - 1) * stride + itemBytes;
    const { buffer, offset } = checkTarget(name, column, bytes, 'STORAGE');
    const rest = offset % limits.minStorageBufferOffsetAlignment;
    if (rest + bytes > limits.maxStorageBufferBindingSize) {
      const most = `at most the device's maxStorageBufferBindingSize (${limits.maxStorageBufferBindingSize})`;
      throw expected('LIMIT_EXCEEDED', `the bytes that ${name} span`, most, rest + bytes);
    }
    const standIn = name === 'owners' ? 'unwritten' : 'unread';
    return {
      format,
      offset: rest,
      stride,
      source: count === 0 ? standIn : { buffer, offset: offset - rest, size: rest + bytes },
    };
  }

  /** The items with a proxy for each column. All that is not a column is checked as for items on the host. */
  items(given: ItemColumns & Pick<ResidentItems, 'secondLoads'>): CheckedItems {
    const { positions, keys, loads, secondLoads } = given;
    const proxies: Record<string, ArrayBufferView> = {};
    if (positions !== undefined) {
      const format = checkFormat('positions', positions?.format ?? 'f32', ['f32', 'f64']);
      proxies.positions = proxyInFormat(this.column('positions', positions, format, checkDimensions(given.dimensions)));
    }
    if (keys !== undefined) proxies.keys = proxyInFormat(this.column('keys', keys, 'u64'));
    if (loads !== undefined) proxies.loads = this.loads('loads', loads);
    if (typeof secondLoads === 'object') proxies.secondLoads = this.loads('secondLoads', secondLoads);
    return { ...checkItems({ ...given, ...proxies } as unknown as Items), count: this.count };
  }

  private loads(name: string, column: BufferColumn & { format: Format }): ArrayBufferView {
    checkTarget(name, column, 0, 'STORAGE');
    return proxyInFormat(this.column(name, column, checkFormat(name, column.format, LOAD_FORMATS)));
  }
}
