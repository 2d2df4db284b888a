// All that is taken from inside hyparquet and its writer. They do not promise to keep these, so their versions are pinned.
export { parquetHeader } from 'hyparquet/src/column.js';
export { decompressPage } from 'hyparquet/src/datapage.js';
export { readPlain } from 'hyparquet/src/plain.js';
export { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
export type { Statistics } from 'hyparquet/src/types.js';
export { writeColumn } from 'hyparquet-writer/src/column.js';
export { writePageHeader } from 'hyparquet-writer/src/datapage.js';
export { encodeNestedValues } from 'hyparquet-writer/src/dremel.js';
export { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
