interface Entry {
  part: number;
  /** The room that the part had when it was last put in its place. */
  room: number;
}

/** Some parts by room, as a binary heap. A part's room may fall at any time; a rise goes unnoticed. */
export class RoomQueue {
  private readonly heap: Entry[] = [];

  constructor(
    parts: Iterable<number>,
    private readonly roomOf: (part: number) => number,
  ) {
    for (const part of parts) if (roomOf(part) > 0) this.heap.push({ part, room: roomOf(part) });
    this.heap.sort((a, b) => b.room - a.room);
  }

  /** Undefined once no part has room. */
  roomiest(): number | undefined {
    const { heap, roomOf } = this;
    for (let top = heap[0]; top !== undefined && roomOf(top.part) < top.room; top = heap[0]) {
      top.room = roomOf(top.part);
      for (let at = 0, child = 1; child < heap.length; at = child, child = 2 * at + 1) {
        if (heap[child + 1]?.room > heap[child].room) child++;
        if (heap[child].room <= top.room) break;
        heap[at] = heap[child];
        heap[child] = top;
      }
    }
    return heap[0]?.room > 0 ? heap[0].part : undefined;
  }
}
