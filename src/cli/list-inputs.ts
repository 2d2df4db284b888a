// From the names on the command line to the files that make up the table.
import { inNameOrder } from '../io/read/folders.js';
import { type Listing, listFiles } from '../node/list-files.js';
import { nameOf, STANDARD_STREAM } from './streams.js';

/** The files come in the order of their names, since each shell and locale has its own for a glob. */
export function listInputs(paths: string | string[]): Listing {
  const listing = listFiles([paths].flat(), STANDARD_STREAM);
  return { ...listing, name: nameOf(listing.name), files: inNameOrder(listing.files) };
}
