// LZ4's frame format. lz4js decodes the blocks, but its own reader of frames looks for a block's checksum before the
// block, checks no checksum or length, and stops after one frame.
import lz4 from 'lz4js';
import xxh32 from 'lz4js/xxh32.js';

const FRAME = 0x184d2204;
/** With any value in its last four bits. */
const SKIPPABLE_FRAME = 0x184d2a50;
const VERSION = 1;
/** The bits of a frame's flags. */
const [DICTIONARY, RESERVED, CONTENT_CHECKSUM, CONTENT_SIZE, BLOCK_CHECKSUM] = [1, 2, 4, 8, 16];
/** The bit of a block's size that says it is not compressed. */
const STORED = 2 ** 31;

/** All blocks go into one array, so a block may refer to those before it. */
export function decompressLz4Frames(bytes: Uint8Array, length: number): Uint8Array {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const output = new Uint8Array(length);
  let [at, written] = [0, 0];
  const word = (): number => {
    at += 4;
    return view.getUint32(at - 4, true);
  };
  const check = (summed: Uint8Array): void => {
    if (word() !== xxh32.hash(0, summed, 0, summed.length)) throw new Error('an LZ4 checksum does not match');
  };

  while (at < bytes.length) {
    const magic = word();
    if (magic >>> 4 === SKIPPABLE_FRAME >>> 4) {
      const size = word();
      at += size;
      continue;
    }
    const [flags, start] = [bytes[at], written];
    if (magic !== FRAME || flags >> 6 !== VERSION || flags & RESERVED) throw new Error('a buffer is not an LZ4 frame');
    if (flags & DICTIONARY) throw new Error('LZ4 with a separate dictionary is not supported');
    // Past the flags, the largest size of a block, any size of the content, and the header's checksum.
    at += flags & CONTENT_SIZE ? 11 : 3;
    for (let size = word(); size !== 0; size = word()) {
      const block = bytes.subarray(at, at + (size % STORED));
      at += size % STORED;
      if (flags & BLOCK_CHECKSUM) check(block);
      if (size >= STORED) output.set(block, written);
      written = size >= STORED ? written + block.length : lz4.decompressBlock(block, output, 0, block.length, written);
    }
    // Sound blocks make sound content, and theirs are the fewer bytes to sum.
    if (flags & CONTENT_CHECKSUM && flags & BLOCK_CHECKSUM) word();
    else if (flags & CONTENT_CHECKSUM) check(output.subarray(start, written));
  }
  if (written !== length) throw new Error(`a buffer has ${written} of its ${length} bytes`);
  return output;
}
