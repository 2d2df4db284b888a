// The items of boxes on the CPU. They are grouped once into clumps (wasm/box-bins.ts), which planes then deal out
// (box-clumps.ts), so that a question looks only at the items near its keys (box-questions.ts).

import {
  type BoxedItems,
  type KeySpan,
  OUTLINE_BYTES,
  type Outlines,
  type Pivot,
  type Ruler,
  type Selected,
  type Selection,
  TALLY_BYTES,
  type Tally,
} from '../core/boxed-items.js';
import type { LoadSummary } from '../core/loads.js';
import { type Awaitable, isPauseDue, mapped, runSync, type Task } from '../core/task.js';
import type { Dimensions, Frame, Positions } from '../core/types.js';
import { wordsOf } from '../core/words.js';
import { bitsInLayer } from '../space/box-keys.js';
import type { OwnersTarget } from './owners-target.js';
import { useFrame } from './points.js';
import type { Workspace } from './workspace.js';

/** A larger section has finer bins, but its items no longer stay in cache while they are scattered. */
const SECTION_ITEMS = { least: 2 ** 15, most: 2 ** 18 };
/** With smaller clumps a plane looks at fewer items, and deals out more clumps. */
const CLUMP_ITEMS = 64;
/** In one section. Their cursors stay in cache, and a bin's number fits a byte. */
const MOST_CLUMPS = 2 ** 14;
/** In one pass. Sections are held to it too, since each adds a clump or more to every box. */
const MOST_TASKS = 32;
/** A helper with a longer section could be taken to have stalled. */
const LONGEST_SHARED = 2 ** 23;
/** Upper bounds: on what an item takes, and on what a section takes for each of very many boxes. */
const ITEM_BYTES = 32;
const SECTION_BYTES_A_BOX = 200;
/** The u64 of a selection's answer; see wasm/box-questions.ts. */
const SELECTED_WORDS = 13;

/** How a workspace's items are divided, and the addresses of their first clumps. */
function layOutClumps(workspace: Workspace, dimensions: Dimensions, boxCount: number) {
  const { count, threads, kernels } = workspace;
  const even = threads * Math.ceil(count / threads / SECTION_ITEMS.most);
  // Each plane parts the clumps that it crosses, in every section. Near the limit of items, only fewer sections fit.
  const fitting = (2 ** 32 - ITEM_BYTES * count) / (SECTION_BYTES_A_BOX * boxCount);
  const sections = Math.min(even, MOST_TASKS, Math.ceil(count / SECTION_ITEMS.least), Math.ceil(fitting));
  const sectionItems = 4 * Math.ceil(count / sections / 4) || 0;
  const bins = Math.ceil(Math.min(sectionItems / CLUMP_ITEMS, MOST_CLUMPS) ** (1 / dimensions)) || 1;
  const bytes = sections * bins ** dimensions * kernels.CLUMP_BYTES.value;
  const alone = sectionItems > LONGEST_SHARED;
  const [lists, first, end] = workspace.place(4 * (alone ? 1 : threads) * sectionItems, bytes, 0);
  return { sections, alone, sectionItems, bins, lists, first, last: first + bytes, end };
}

/** @param hasCells whether the workspace still holds the cells that `findExtent` kept */
export function* sortIntoClumps(
  workspace: Workspace,
  positions: Positions,
  frame: Frame,
  hasCells: boolean,
  boxCount: number,
): Task<void> {
  const { kernels } = workspace;
  const { input } = useFrame(workspace, frame, positions);
  if (hasCells && !frame.periodic && kernels.fitChunkCells()) yield* workspace.share('keepSurveyedCells');
  else yield* workspace.share('keepCells', { inputs: [input] });
  const { sections, alone, sectionItems, bins, lists, first } = layOutClumps(workspace, frame.dimensions, boxCount);
  kernels.planBins(bins, sectionItems, first, lists);
  yield* workspace.share('sortSection', { tasks: sections, alone });
}

/** A list of boxes in the workspace, and the end of the clumps that follow it. */
interface BoxList {
  address: number;
  count: number;
  end: number;
}

/** The workspace must hold what `sortIntoClumps` made, which this leaves fit to be used again. */
export class CpuBoxes implements BoxedItems {
  readonly count: number;
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly layerBits: number;
  private readonly boxBytes: number;
  private readonly sections: number;
  private readonly heads: number;
  /** Where lists of boxes may lie. */
  private readonly room: number;
  private boxes: BoxList;
  /** The boxes whose division is still to be made. It waits for the next pass, so that helpers are woken once for both. */
  private earlier: BoxList | undefined;

  constructor(
    private readonly workspace: Workspace,
    dimensions: Dimensions,
    axis: number,
    loads: LoadSummary,
    boxCount: number,
    private readonly ownersTarget?: OwnersTarget,
  ) {
    const { sections, lists, first, last, end } = layOutClumps(workspace, dimensions, boxCount);
    this.count = workspace.count;
    ({ total: this.total, lightest: this.lightest, heaviest: this.heaviest } = loads);
    this.layerBits = bitsInLayer(dimensions);
    this.boxBytes = workspace.kernels.BOX_BYTES.value;
    this.sections = sections;
    this.heads = lists / 4;
    this.room = end;
    this.boxes = { address: end, count: 1, end: end + this.boxBytes };
    this.reserveUpTo(this.boxes.end);
    workspace.kernels.describeBox(end, first, last, axis);
    // This leaves out the empty clumps.
    runSync(this.planDivision([], [axis]));
  }

  divide(pivots: (Pivot | undefined)[], axes: number[]): Awaitable<void> {
    return this.workspace.run(this.planDivision(pivots, axes));
  }

  private *planDivision(pivots: (Pivot | undefined)[], axes: number[]): Task<void> {
    yield* this.finishDivision();
    const { boxes, boxBytes, room } = this;
    const { kernels } = this.workspace;
    const sizes = new Uint32Array(boxes.count);
    let bytes = axes.length * boxBytes;
    for (let box = 0, heir = 0; box < boxes.count; heir += pivots[box++] ? 2 : 1) {
      if (isPauseDue(box)) yield;
      const pivot = pivots[box];
      sizes[box] = kernels.planDivision(this.boxAt(box), pivot?.key ?? -1n, pivot?.item ?? 0, heir);
      bytes += sizes[box];
    }
    const address = room + bytes <= boxes.address ? room : boxes.end;
    this.reserveUpTo(address + bytes);
    [this.earlier, this.boxes] = [boxes, { address, count: axes.length, end: address + bytes }];
    for (let box = 0, heir = 0, first = this.boxAt(axes.length); box < boxes.count; first += sizes[box++]) {
      for (const end = heir + (pivots[box] ? 2 : 1); heir < end; heir++) {
        kernels.describeBox(this.boxAt(heir), first, first + sizes[box], axes[heir]);
      }
    }
  }

  private *finishDivision(): Task<void> {
    if (this.earlier) yield* this.share('divideBoxes', this.earlier);
    this.earlier = undefined;
  }

  tally(rulers: Ruler[], marks: number): Awaitable<BigUint64Array> {
    const { kernels } = this.workspace;
    return this.workspace.run(
      this.answer(rulers, marks * TALLY_BYTES, ({ first, shift, tie }, box, answer) => {
        const high = tie ?? first + (BigInt(marks - 1) << BigInt(shift)) - 1n;
        kernels.askTally(box, answer, tie ?? first, high, tie !== undefined, first, shift, marks);
      }),
    );
  }

  outline(spans: KeySpan[]): Awaitable<Outlines> {
    const { kernels } = this.workspace;
    return this.workspace.run(
      this.answer(spans, OUTLINE_BYTES, ({ low, high }, box, answer) => kernels.askOutline(box, answer, low, high)),
    );
  }

  *select(selections: Selection[], splitsTies: boolean): Task<Selected[]> {
    if (selections.length === 0) return [];
    const { kernels } = this.workspace;
    const found = yield* this.answer(selections, 8 * SELECTED_WORDS, ({ by, goal }, box, answer) =>
      kernels.askSelection(box, answer, by === 'load', goal, splitsTies),
    );
    const words = wordsOf(found);
    const tallyAt = (at: number): Tally => ({ count: words[2 * at], load: found[at + 1] });
    return yield* mapped(selections, (_, index) => {
      const at = SELECTED_WORDS * index;
      const previous = found[at];
      const next = found[at + 3];
      const item = {
        before: tallyAt(at + 4),
        through: tallyAt(at + 6),
        firstItem: words[2 * at + 24],
        lastItem: words[2 * at + 25],
      };
      const isAlone = words[2 * at + 20] - words[2 * at + 16] === 1;
      return {
        key: found[at + 2] - 1n,
        previousKey: previous ? previous - 1n : undefined,
        nextKey: next ? BigInt.asUintN(64, ~next) : undefined,
        tie: isAlone ? item : { before: tallyAt(at + 8), through: tallyAt(at + 10) },
        item,
      };
    });
  }

  assign(values: Int32Array): Awaitable<Int32Array> {
    return this.workspace.run(this.writeValues(values));
  }

  private *writeValues(values: Int32Array): Task<Int32Array> {
    const { workspace } = this;
    yield* this.finishDivision();
    workspace.u32.fill(0, this.heads, this.heads + this.sections);
    for (let box = 0; box < this.boxes.count; box++) {
      if (isPauseDue(box)) yield;
      workspace.kernels.labelClumps(this.boxAt(box), values[box]);
    }
    yield* workspace.share('spreadValues', { tasks: this.sections });
    return yield* workspace.collectShared('writeBoxValues', this.ownersTarget?.stage(workspace));
  }

  private boxAt(index: number): number {
    return this.boxes.address + index * this.boxBytes;
  }

  private reserveUpTo(end: number): void {
    this.workspace.reserveQueries(end - this.workspace.reserveQueries(0));
  }

  private share(name: 'divideBoxes' | 'answerBoxes', { address, count }: BoxList): Task<void> {
    const boxesATask = Math.ceil(count / MOST_TASKS);
    this.workspace.kernels.useBoxes(address, count, boxesATask, this.boxes.address);
    return this.workspace.share(name, { tasks: Math.ceil(count / boxesATask), alone: count === 1 });
  }

  /** @param ask puts a question to the box at one address, for its answer to go to the other */
  private *answer<Question extends { box: number }>(
    questions: Question[],
    bytesEach: number,
    ask: (question: Question, box: number, answer: number) => void,
  ): Task<BigUint64Array> {
    const start = 16 * Math.ceil(Math.max(this.boxes.end, this.earlier?.end ?? 0) / 16);
    const end = start + questions.length * bytesEach;
    this.reserveUpTo(end);
    for (let at = 0; at < questions.length; at++) {
      if (isPauseDue(at)) yield;
      ask(questions[at], this.boxAt(questions[at].box), start + at * bytesEach);
    }
    yield* this.finishDivision();
    yield* this.share('answerBoxes', this.boxes);
    return this.workspace.u64.subarray(start / 8, end / 8);
  }
}
