// The compression that outputs can have. Each library is loaded only when a file needs it.
import type { CompressionCodec } from 'hyparquet';
import type { TextOptions } from './table.js';

type Compress = (bytes: Uint8Array) => Uint8Array;

export interface Compression {
  codec: CompressionCodec;
  compress: Compress;
}

/** The level that zstd's own tools use. */
const ZSTD_LEVEL = 3;

const LOADERS: Partial<Record<CompressionCodec, () => Promise<Compress>>> = {
  UNCOMPRESSED: async () => (bytes) => bytes,
  SNAPPY: async () => (await import('hysnappy')).snappyCompressor(),
  GZIP: async () => {
    const { gzipSync } = await import('fflate');
    return (bytes) => gzipSync(bytes, { mtime: 0 });
  },
  ZSTD: async () => {
    const zstd = await (await import('@hpcc-js/wasm-zstd')).Zstd.load();
    return (bytes) => zstd.compress(bytes, ZSTD_LEVEL);
  },
};
const loaded = new Map<CompressionCodec, Compress>();

/** The input's codec if it is one of `allowed`, and otherwise the first of those. */
export async function compressionLike(
  input: CompressionCodec | undefined,
  allowed: CompressionCodec[],
  { onNotice }: TextOptions,
): Promise<Compression> {
  const codec = input && allowed.includes(input) ? input : allowed[0];
  const load = LOADERS[codec] as () => Promise<Compress>;
  if (input && input !== codec) {
    const instead = codec === 'UNCOMPRESSED' ? 'is not compressed' : `has ${codec}`;
    onNotice?.(`the input's compression, ${input}, cannot be written, so the output ${instead}`);
  }
  const compress = loaded.get(codec) ?? (await load());
  loaded.set(codec, compress);
  return { codec, compress };
}
