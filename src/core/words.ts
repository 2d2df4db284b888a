// 64-bit arrays read as 32-bit words, low word first, where a BigInt an entry would be too slow.

export function wordsOf(values: BigUint64Array): Uint32Array {
  return new Uint32Array(values.buffer, values.byteOffset, values.length * 2);
}

/** The same as `Number(values[index])`: both terms are exact, so the sum rounds once. */
export function doubleAt(words: Uint32Array, index: number): number {
  return words[2 * index + 1] * 2 ** 32 + words[2 * index];
}

const target = new BigUint64Array(1);
const targetWords = wordsOf(target);

/** The first index from `low` whose 64-bit value is over `value`, in a rising array; `end` if none before it is. */
export function firstOver(words: Uint32Array, value: bigint, low: number, end: number): number {
  target[0] = value;
  const lowWord = targetWords[0];
  const highWord = targetWords[1];
  while (low < end) {
    const middle = (low + end) >>> 1;
    const high = words[2 * middle + 1];
    if (high > highWord || (high === highWord && words[2 * middle] > lowWord)) end = middle;
    else low = middle + 1;
  }
  return low;
}
