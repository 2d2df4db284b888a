/** Some parts by room, as a binary heap. A part's room may fall at any time; a rise goes unnoticed. */
export class RoomQueue {
  private readonly parts: number[] = [];
  /** The room that each had when it was last put in its place. */
  private readonly rooms: number[] = [];

  constructor(
    parts: Iterable<number>,
    private readonly roomOf: (part: number) => number,
  ) {
    for (const part of parts) {
      const room = roomOf(part);
      if (room <= 0) continue;
      this.parts.push(part);
      this.rooms.push(room);
    }
    for (let at = this.parts.length >> 1; at >= 0; at--) this.sink(at);
  }

  /** Of several with the most room, the first; undefined once no part has room. */
  roomiest(): number | undefined {
    const { parts, rooms, roomOf } = this;
    while (parts.length > 0 && roomOf(parts[0]) < rooms[0]) {
      rooms[0] = roomOf(parts[0]);
      this.sink(0);
    }
    return rooms[0] > 0 ? parts[0] : undefined;
  }

  private comesFirst(a: number, b: number): boolean {
    const { parts, rooms } = this;
    return a < parts.length && (rooms[a] > rooms[b] || (rooms[a] === rooms[b] && parts[a] < parts[b]));
  }

  private sink(from: number): void {
    const { parts, rooms } = this;
    for (let at = from; ; ) {
      const child = this.comesFirst(2 * at + 2, 2 * at + 1) ? 2 * at + 2 : 2 * at + 1;
      if (!this.comesFirst(child, at)) return;
      [parts[at], parts[child]] = [parts[child], parts[at]];
      [rooms[at], rooms[child]] = [rooms[child], rooms[at]];
      at = child;
    }
  }
}
