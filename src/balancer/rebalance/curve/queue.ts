/** The parts by room, as a binary heap. A part's room may fall at any time; a rise goes unnoticed. */
export class RoomQueue {
  private readonly heap: number[];
  /** The room that each part had when it was last put in its place. */
  private readonly placedBy: Float64Array;

  constructor(
    partCount: number,
    private readonly roomOf: (part: number) => number,
  ) {
    const placedBy = new Float64Array(partCount).map((_, part) => roomOf(part));
    this.placedBy = placedBy;
    this.heap = [...placedBy.keys()].filter((part) => placedBy[part] > 0).sort((a, b) => placedBy[b] - placedBy[a]);
  }

  /** Undefined once no part has room. */
  roomiest(): number | undefined {
    const { heap, placedBy, roomOf } = this;
    for (let top = heap[0]; top !== undefined && roomOf(top) < placedBy[top]; top = heap[0]) {
      placedBy[top] = roomOf(top);
      for (let at = 0, child = 1; child < heap.length; at = child, child = 2 * at + 1) {
        if (placedBy[heap[child + 1]] > placedBy[heap[child]]) child++;
        if (placedBy[heap[child]] <= placedBy[top]) break;
        heap[at] = heap[child];
        heap[child] = top;
      }
    }
    return placedBy[heap[0]] > 0 ? heap[0] : undefined;
  }
}
