import { highWord, joinWords, lowWord } from '../core/words.js';

const maskOf = (bytes: number): number => (bytes >= 4 ? -1 : (1 << (8 * Math.max(bytes, 0))) - 1);

/** Unsigned integers of 1 to 8 bytes each, low byte first. They are searched as they lie, with no BigInt a step. */
export class PackedIntegers {
  private readonly data: DataView;
  private readonly lowMask: number;
  private readonly highMask: number;

  /** @param memory has 8 bytes from the start of every entry, since that many are read */
  constructor(
    memory: ArrayBufferLike,
    private readonly width: number,
  ) {
    this.data = new DataView(memory);
    this.lowMask = maskOf(width);
    this.highMask = maskOf(width - 4);
  }

  at(index: number): bigint {
    return joinWords(this.lowAt(index), this.highAt(index));
  }

  /** The same as `Number(this.at(index))`. */
  doubleAt(index: number): number {
    return this.highAt(index) * 2 ** 32 + this.lowAt(index);
  }

  /** The next entry less this one, rounded to the nearest double. */
  stepAt(index: number): number {
    return this.excessAt(index + 1, this.lowAt(index), this.highAt(index));
  }

  /** Whether an entry here is exactly a step of another list. */
  isStepOf(index: number, other: PackedIntegers, from: number): boolean {
    const high = other.highAt(from + 1) - other.highAt(from);
    return this.excessAt(index, other.lowAt(from + 1) - other.lowAt(from), high) === 0;
  }

  /**
   * The first index from `first` whose entry is over `value`, among rising entries; `end` if none before it is.
   * @param guess any number. The search widens from there, so a good one spares most of its steps and cache misses.
   */
  firstOver(value: bigint, first: number, end: number, guess: number): number {
    const low = lowWord(value);
    const high = highWord(value);
    let probe = guess > first ? (guess < end ? guess | 0 : end - 1) : first;
    for (let stride = 1; first < end; stride = Math.min(2 * stride, end)) {
      if (this.excessAt(probe, low, high) > 0) {
        end = probe;
        probe = Math.max(probe - stride, (first + end) >>> 1);
      } else {
        first = probe + 1;
        probe = Math.min(probe + stride, (first + end) >>> 1);
      }
    }
    return first;
  }

  /** An entry less a number in two words. Both terms are exact, so the sign is. */
  private excessAt(index: number, low: number, high: number): number {
    return (this.highAt(index) - high) * 2 ** 32 + (this.lowAt(index) - low);
  }

  private lowAt(index: number): number {
    return (this.data.getInt32(index * this.width, true) & this.lowMask) >>> 0;
  }

  private highAt(index: number): number {
    return (this.data.getInt32(index * this.width + 4, true) & this.highMask) >>> 0;
  }
}
