/** A list of 32-bit integers that grows at its end. */
export class WordList {
  /** It is replaced as the list grows. */
  words = new Int32Array(256);
  length = 0;

  /** Makes room for `count` more words. */
  private reserve(count: number): Int32Array {
    if (this.length + count > this.words.length) {
      const words = new Int32Array(2 * (this.length + count));
      words.set(this.words);
      this.words = words;
    }
    return this.words;
  }

  push(word: number): void {
    this.reserve(1)[this.length++] = word;
  }

  repeat(word: number, count: number): void {
    this.reserve(count).fill(word, this.length, this.length + count);
    this.length += count;
  }

  append(source: ArrayLike<number>, from = 0, count = source.length): void {
    const words = this.reserve(count);
    for (let word = 0; word < count; word++) words[this.length + word] = source[from + word];
    this.length += count;
  }

  view(): Int32Array {
    return this.words.subarray(0, this.length);
  }
}
