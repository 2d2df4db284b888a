// Flechette ships its sources, but types only for its bundle, which leaves out the two steps of reading.
declare module '@uwdata/flechette/src/index.js' {
  export * from '@uwdata/flechette';
}
declare module '@uwdata/flechette/src/decode/decode-ipc.js' {
  export * from '@uwdata/flechette/dist/types/decode/decode-ipc.js';
}
declare module '@uwdata/flechette/src/decode/table-from-ipc.js' {
  export * from '@uwdata/flechette/dist/types/decode/table-from-ipc.js';
}
