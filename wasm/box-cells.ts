// The tasks that leave each item's cell in place of its key.
import { moveToFrame } from './chunk-cells';
import { keysOfChunk, lengthOfChunk } from './layout';
import { quantise } from './quantise';

/** Keeps the cells of a chunk of points. */
export function keepCells(chunk: u32, slot: usize, _thread: u32): void {
  quantise(slot, lengthOfChunk(chunk), keysOfChunk(chunk));
}

/** The same for a chunk that `boundAndQuantise` has read. */
export function keepSurveyedCells(chunk: u32, _slot: usize, _thread: u32): void {
  moveToFrame(chunk);
}
