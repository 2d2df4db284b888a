// Texts in Parquet's plain encoding: each is its length in four bytes, and then its UTF-8.

const LENGTH_BYTES = 4;
/** Texts with more characters than this in all are not joined, since a string has a longest length. */
const MOST_JOINED = 2 ** 26;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function encodeTexts(texts: string[]): Uint8Array {
  let characters = 0;
  for (const text of texts) characters += LENGTH_BYTES + text.length;
  // A call to the encoder costs more than a short text does, and if all are ASCII, one call can take them all.
  const gap = ' '.repeat(LENGTH_BYTES);
  const joined = characters <= MOST_JOINED ? encoder.encode(gap + texts.join(gap)) : undefined;
  const isAscii = joined?.length === characters;
  const bytes = isAscii ? joined : new Uint8Array(joined?.length ?? 3 * characters);
  const view = new DataView(bytes.buffer);
  let end = 0;
  for (const text of texts) {
    const length = isAscii ? text.length : encoder.encodeInto(text, bytes.subarray(end + LENGTH_BYTES)).written;
    view.setUint32(end, length, true);
    end += LENGTH_BYTES + length;
  }
  return bytes.subarray(0, end);
}

/** Texts often start alike, so it passes over four bytes at a time where it can. */
function compareTexts(view: DataView, left: number, right: number): number {
  const leftLength = view.getUint32(left, true);
  const rightLength = view.getUint32(right, true);
  const end = LENGTH_BYTES + Math.min(leftLength, rightLength);
  let at = LENGTH_BYTES;
  while (at + 4 <= end && view.getInt32(left + at) === view.getInt32(right + at)) at += 4;
  while (at < end && view.getUint8(left + at) === view.getUint8(right + at)) at++;
  return at < end ? view.getUint8(left + at) - view.getUint8(right + at) : leftLength - rightLength;
}

/** The least and the greatest of encoded texts, or none. Parquet orders them by their bytes, as JavaScript does not. */
export function extremeTexts(bytes: Uint8Array): string[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const lengthAt = (at: number): number => view.getUint32(at, true);
  let [least, greatest] = [0, 0];
  for (let at = 0; at < bytes.length; at += LENGTH_BYTES + lengthAt(at)) {
    if (compareTexts(view, at, least) < 0) least = at;
    else if (compareTexts(view, at, greatest) > 0) greatest = at;
  }
  const textAt = (at: number): string => decoder.decode(bytes.subarray(at + LENGTH_BYTES).subarray(0, lengthAt(at)));
  return bytes.length === 0 ? [] : [textAt(least), textAt(greatest)];
}
