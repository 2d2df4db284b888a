/**
 * Large host arrays that are kept from call to call, since the page faults of fresh ones cost more than filling them.
 * They are handed out in turn, so a call like the last gets arrays of the right sizes.
 */
export class HostMemory {
  private buffers: ArrayBuffer[] = [];
  private taken = 0;

  /** It has at least these bytes, which hold anything. */
  take(bytes: number): ArrayBuffer {
    const turn = this.taken++;
    if (!(this.buffers[turn]?.byteLength >= bytes))
      this.buffers[turn] = new ArrayBuffer(8 * Math.ceil((bytes * 1.125) / 8));
    return this.buffers[turn];
  }

  /** All that was taken may be handed out again. */
  recycle(): void {
    this.taken = 0;
  }

  clear(): void {
    this.buffers = [];
    this.taken = 0;
  }
}
