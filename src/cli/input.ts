// Files and standard input as sources that can be read twice.
import { randomUUID } from 'node:crypto';
import { createReadStream, fstatSync, openSync, read, unlinkSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { CurvecutError, messageOf, throwIfAborted } from '../core/errors.js';
import { type Dataset, formatOfName, readItems, type Source } from '../entries/io.js';
import { isTooDeep, tooDeep } from '../io/json.js';
import { listInputs } from './list-inputs.js';
import type { InputFlags, OutputFlags } from './options.js';
import { withProgress } from './progress.js';
import { nameOf, STANDARD_STREAM, systemMessage, unreadable } from './streams.js';

function standardInput(): NodeJS.ReadStream {
  if (process.stdin.readableEnded) throw new CurvecutError('INVALID_OPTION', 'only one input can be -, standard input');
  return process.stdin;
}

/** A pipe can be read only once, so it is copied to a file that has no name and vanishes with the process. */
async function spool(stream: AsyncIterable<Uint8Array>): Promise<number> {
  const path = join(tmpdir(), `curvecut-${randomUUID()}`);
  try {
    const descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    for await (const chunk of stream) writeFileSync(descriptor, chunk);
    return descriptor;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).syscall === 'read') throw cause;
    const problem = `cannot copy the piped input to ${tmpdir()}: ${systemMessage(cause)}`;
    throw new CurvecutError('WRITE_FAILED', `${problem}; name another folder in TMPDIR`, { cause });
  }
}

function sourceOf(descriptor: number, name: string, signal: AbortSignal | undefined): Source {
  const { size, mtimeMs } = fstatSync(descriptor);
  async function readRange(start: number, end: number): Promise<ArrayBuffer> {
    throwIfAborted(signal);
    const bytes = new Uint8Array(Math.max(0, Math.min(end, size) - start));
    for (let done = 0; done < bytes.length; ) {
      const length = Math.min(bytes.length - done, 2 ** 30);
      const { bytesRead } = await promisify(read)(descriptor, bytes, done, length, start + done);
      const now = fstatSync(descriptor);
      if (bytesRead === 0 || now.size !== size || now.mtimeMs !== mtimeMs) {
        throw new CurvecutError('INVALID_FILE', `${name}: changed while it was being read`);
      }
      done += bytesRead;
    }
    return bytes.buffer;
  }
  return { name, size, slice: (start, end) => ({ arrayBuffer: () => readRange(start, end) }) };
}

async function openSource(file: string, signal: AbortSignal | undefined): Promise<Source> {
  const name = nameOf(file);
  try {
    if (file === STANDARD_STREAM) return sourceOf(await spool(standardInput()), name, signal);
    const fd = openSync(file, 'r');
    return sourceOf(fstatSync(fd).isFile() ? fd : await spool(createReadStream(file, { fd })), name, signal);
  } catch (error) {
    throw unreadable(name, error);
  }
}

/** @param paths files, folders, or - for standard input */
export async function readInput(
  paths: string | string[],
  flags: InputFlags & OutputFlags,
  signal?: AbortSignal,
): Promise<Dataset> {
  const { name, files, notices } = listInputs(paths);
  const sources: Source[] = [];
  for (const file of files) sources.push(await openSource(file, signal));
  const findTypes = /^(parquet|arrow|(geo)?json)/.test(flags.outFormat ?? formatOfName(flags.out ?? '') ?? '');
  const data = await withProgress('reading', (onProgress) =>
    readItems(sources, { ...flags, name, findTypes, onProgress }),
  );
  return Object.assign(data, { notices: [...notices, ...data.notices] });
}

const ENCODINGS_BY_MARK = new Map([
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
]);

export async function readJson(file: string): Promise<unknown> {
  const reading = file === STANDARD_STREAM ? buffer(standardInput()) : readFile(file);
  const bytes = await reading.catch((error) => Promise.reject(unreadable(nameOf(file), error)));
  // PowerShell's > saves UTF-16, with a byte order mark.
  const encoding = ENCODINGS_BY_MARK.get(bytes.toString('hex', 0, 2)) ?? 'utf-8';
  if (encoding === 'utf-8' && bytes.subarray(0, 2).filter((byte) => byte === 0).length === 1 && bytes.length > 2) {
    const advice = `convert it, as with iconv -f UTF-16${bytes[0] === 0 ? 'BE' : 'LE'} -t UTF-8`;
    throw new CurvecutError('INVALID_FILE', `${nameOf(file)}: seems to be UTF-16 with no byte order mark; ${advice}`);
  }
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch (cause) {
    // The parser quotes the text around the fault, line breaks and all.
    const problem = messageOf(cause).replace(/\s+/g, ' ');
    throw new CurvecutError('INVALID_FILE', `${nameOf(file)}: is not JSON in ${encoding.toUpperCase()} (${problem})`, {
      cause,
    });
  }
  if (isTooDeep(value)) throw tooDeep(nameOf(file));
  return value;
}
