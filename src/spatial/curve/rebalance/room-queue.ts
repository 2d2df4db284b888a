import { each, isPauseDue, type Task } from '../../../core/task.js';

/** Some parts by room, as a binary heap. A part's room may fall at any time; a rise goes unnoticed. */
export class RoomQueue {
  private readonly parts: number[] = [];
  /** The room that each had when it was last put in its place. */
  private readonly rooms: number[] = [];

  private constructor(private readonly roomOf: (part: number) => number) {}

  /** @param among some parts, or how many there are */
  static *of(among: number[] | number, roomOf: (part: number) => number): Task<RoomQueue> {
    const queue = new RoomQueue(roomOf);
    const { parts, rooms } = queue;
    const add = (part: number): void => {
      const room = roomOf(part);
      if (room <= 0) return;
      parts.push(part);
      rooms.push(room);
    };
    yield* typeof among === 'number' ? each({ length: among }, (_, part) => add(part)) : each(among, add);
    for (let at = parts.length >> 1; at >= 0; at--) {
      if (isPauseDue(at)) yield;
      queue.sink(at);
    }
    return queue;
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
