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

/** The least and the greatest of encoded texts, or none. Parquet orders them by their bytes, as JavaScript does not. */
export function extremeTexts(bytes: Uint8Array): string[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const lengthAt = (at: number): number => view.getUint32(at, true);
  function compare(left: number, right: number): number {
    const end = LENGTH_BYTES + Math.min(lengthAt(left), lengthAt(right));
    for (let at = LENGTH_BYTES; at < end; at++)
      if (bytes[left + at] !== bytes[right + at]) return bytes[left + at] - bytes[right + at];
    return lengthAt(left) - lengthAt(right);
  }
  let [least, greatest] = [0, 0];
  for (let at = 0; at < bytes.length; at += LENGTH_BYTES + lengthAt(at)) {
    if (compare(at, least) < 0) least = at;
    else if (compare(at, greatest) > 0) greatest = at;
  }
  const textAt = (at: number): string => decoder.decode(bytes.subarray(at + LENGTH_BYTES).subarray(0, lengthAt(at)));
  return bytes.length === 0 ? [] : [textAt(least), textAt(greatest)];
}
