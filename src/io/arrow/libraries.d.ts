// Flechette ships its sources, but types only for its bundle, which leaves out the steps of reading and building.
declare module '@uwdata/flechette/src/index.js' {
  export * from '@uwdata/flechette';
}
declare module '@uwdata/flechette/src/decode/decode-ipc.js' {
  export * from '@uwdata/flechette/dist/types/decode/decode-ipc.js';
}
declare module '@uwdata/flechette/src/decode/table-from-ipc.js' {
  export * from '@uwdata/flechette/dist/types/decode/table-from-ipc.js';
}
declare module '@uwdata/flechette/src/build/builder.js' {
  export * from '@uwdata/flechette/dist/types/build/builder.js';
}
declare module '@uwdata/flechette/src/util/read.js' {
  export * from '@uwdata/flechette/dist/types/util/read.js';
}
declare module 'lz4js/xxh32.js' {
  export function hash(seed: number, bytes: Uint8Array, start: number, length: number): number;
}
