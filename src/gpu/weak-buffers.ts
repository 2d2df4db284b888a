/**
 * Buffers to destroy together, unless the garbage collector has taken them by then. It does not know their size, and may
 * be slow to.
 */
export class WeakBuffers {
  private readonly references = new Set<WeakRef<GPUBuffer>>();
  // To look for dead references would keep the others alive through a collection that is under way.
  private readonly collected = new FinalizationRegistry((gone: WeakRef<GPUBuffer>) => this.references.delete(gone));

  add(buffer: GPUBuffer): void {
    const reference = new WeakRef(buffer);
    this.references.add(reference);
    this.collected.register(buffer, reference);
  }

  destroy(): void {
    for (const reference of this.references) reference.deref()?.destroy();
    this.references.clear();
  }
}
