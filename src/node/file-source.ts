// Files and pipes as sources that can be read twice.
import { randomUUID } from 'node:crypto';
import {
  type BigIntStats,
  closeSync,
  createReadStream,
  fstatSync,
  openSync,
  read,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { CurvecutError, throwIfAborted } from '../core/errors.js';
import { changedError, fileError, type Source } from '../io/table/source.js';
import { systemMessage, unreadable } from './system-errors.js';

/** The most that one call of the system reads. */
const MOST_BYTES = 2 ** 30;

/** A file that is replaced by another of the same size and time has a new number. */
const versionOf = ({ ino, size, mtimeNs }: BigIntStats): string => `${ino} ${size} ${mtimeNs}`;

/** @param file a path, which is open only during a read, since a table may have more files than a process may hold; or a descriptor */
function sourceOf(file: string | number, stats: BigIntStats, name: string, signal: AbortSignal | undefined): Source {
  const size = Number(stats.size);
  async function fill(bytes: Uint8Array, descriptor: number, start: number): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      const length = Math.min(bytes.length - done, MOST_BYTES);
      const { bytesRead } = await promisify(read)(descriptor, bytes, done, length, start + done);
      if (bytesRead === 0 || versionOf(fstatSync(descriptor, { bigint: true })) !== versionOf(stats))
        throw changedError(name);
      done += bytesRead;
    }
  }
  async function readRange(start: number, end: number): Promise<ArrayBuffer> {
    throwIfAborted(signal);
    const bytes = new Uint8Array(Math.max(0, Math.min(end, size) - start));
    try {
      if (typeof file === 'number') await fill(bytes, file, start);
      else {
        const descriptor = openSync(file, 'r');
        await fill(bytes, descriptor, start).finally(() => closeSync(descriptor));
      }
    } catch (error) {
      throw unreadable(name, error);
    }
    return bytes.buffer;
  }
  return { name, size, slice: (start, end) => ({ arrayBuffer: () => readRange(start, end) }) };
}

/** A pipe can be read only once, so it is copied to a file that has no name and vanishes with the process. */
export async function pipeSource(pipe: AsyncIterable<Uint8Array>, name: string, signal?: AbortSignal): Promise<Source> {
  const path = join(tmpdir(), `curvecut-${randomUUID()}`);
  try {
    const descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    for await (const chunk of pipe) writeFileSync(descriptor, chunk);
    return sourceOf(descriptor, fstatSync(descriptor, { bigint: true }), name, signal);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).syscall === 'read') throw unreadable(name, cause);
    const problem = `cannot copy the piped input to ${tmpdir()}: ${systemMessage(cause)}`;
    throw new CurvecutError('WRITE_FAILED', `${problem}; name another folder in TMPDIR`, { cause });
  }
}

export async function fileSource(path: string, signal?: AbortSignal): Promise<Source> {
  try {
    const stats = statSync(path, { bigint: true });
    if (stats.isFile()) return sourceOf(resolve(path), stats, path, signal);
    return await pipeSource(createReadStream(path, { fd: openSync(path, 'r') }), path, signal);
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** The size of a Blob from fs.openAsBlob wraps at 4 GiB. Its slices end there too, and only its stream runs on. */
export async function refuseWrappedBlob(blob: Blob & { name?: string }): Promise<void> {
  let size = 0;
  for await (const { length } of blob.stream()) {
    size += length;
    if (size <= blob.size) continue;
    const problem = 'is longer than its Blob says, as fs.openAsBlob makes any file of 4 GiB or more';
    throw fileError(blob.name ?? 'the file', `${problem}; pass its path to readItems`);
  }
}
