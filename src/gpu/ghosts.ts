// Drives the ghost shaders, as src/cpu/ghosts.ts drives their twins. Each method that gives a promise waits for the device.

import { BOX_WORDS, type Candidates, type GhostInput, type GhostKernels } from '../backend/ghost-kernels.js';
import { findBadValue } from '../core/check-items.js';
import { CurvecutError } from '../core/errors.js';
import { powerOfTwoFactors } from '../core/exact.js';
import { LATTICE_LIMIT, type Lattice } from '../space/lattice.js';
import { layoutOf, uploadColumns } from './columns.js';
import { GHOST_PARAMS, GROUP_COPIES, SURVEY, THREADS } from './layouts.js';
import { encodeParams, groupsFor, type ItemLayout, toOrdered } from './params.js';
import type { Bindings, Recorder } from './recorder.js';
import type { RoundTrips, TripsPool } from './round-trip.js';
import { SHADERS } from './shaders.js';
import { recordSurvey, reserveFixed } from './stages.js';
import { firstBadItem } from './survey.js';
import { largestBuffer } from './workspace.js';

const PAIR_BYTES = 8;
/** WebGPU's limit. Items differ widely in their work, so each gets a thread of its own as far as this allows. */
const MOST_COPYING_GROUPS = 65_535;
/** A function, since a bundler that saw a layout read here would keep the shaders in every bundle. */
const groupWords = (): number => GROUP_COPIES.bytes / 4;

function encodeLattice({ exponent, origins }: Lattice): Uint32Array {
  const words = new Uint32Array(GHOST_PARAMS.bytes / 4);
  const [first, second] = powerOfTwoFactors(exponent);
  const edges = origins.flatMap((origin) => [origin - LATTICE_LIMIT, origin + LATTICE_LIMIT]);
  const ordered = edges.map((units) => toOrdered(units * first * second));
  new BigUint64Array(words.buffer).set(ordered, GHOST_PARAMS.at.edges / 2);
  words.set(origins, GHOST_PARAMS.at.origins);
  words[GHOST_PARAMS.at.exponent] = exponent;
  return words;
}

function checkFinished(groupCopies: ArrayBuffer): Uint32Array {
  const words = new Uint32Array(groupCopies);
  if (words.some((word, at) => word !== 0 && at % groupWords() === GROUP_COPIES.at.isCutShort)) {
    throw new CurvecutError('GPU_FAILED', "the GPU failed: its driver cut a shader's loop short; use the CPU backend");
  }
  return words;
}

export class GpuGhosts implements GhostKernels {
  readonly release: () => void;
  private readonly trips: RoundTrips;
  private readonly layout: ItemLayout;
  private readonly bindings: Bindings;
  private readonly params: Uint32Array;
  private readonly copyingGroups: number;
  private clumpCount = 0;
  /** Once they are counted: how many copies there are, and the GroupCopies that place each workgroup's. */
  private counted: { total: number; groups: Uint32Array } | undefined;

  /** @param mostPairs in one piece of the list; tests pass fewer than a buffer holds */
  constructor(
    pool: TripsPool,
    private readonly input: GhostInput,
    private readonly mostPairs?: number,
  ) {
    ({ layout: this.layout, bindings: this.bindings } = layoutOf(input.items, 0));
    this.params = encodeLattice(input.lattice);
    this.copyingGroups = Math.min(Math.ceil(this.layout.count / THREADS), MOST_COPYING_GROUPS);
    ({ trips: this.trips, release: this.release } = pool.take());
  }

  async measureParts(partCount: number): Promise<Int32Array> {
    const { items, owners, radii } = this.input;
    const { survey, clumpBoxes } = await this.trips.run(this.bindings, (recorder) => {
      const { workspace } = recorder;
      const ownRadii = radii?.length ? radii : Int32Array.of(0);
      reserveFixed(workspace);
      uploadColumns(workspace, items);
      workspace.uploadAll({
        params: encodeParams(this.layout, null, null),
        clumps: owners instanceof Int32Array ? owners : new Int32Array(owners),
      });
      this.bindings.radii = { ...workspace.upload('radii', ownRadii), size: ownRadii.byteLength };
      recordSurvey(recorder, this.layout);
      return { survey: SURVEY.bytes, clumpBoxes: this.recordClumps(recorder, 'measureClumps', partCount) };
    });
    if (firstBadItem(survey) !== undefined) throw findBadValue(items);
    return new Int32Array(clumpBoxes);
  }

  async split(splits: Int32Array, count: number): Promise<Int32Array> {
    const { clumpBoxes } = await this.trips.run(this.bindings, (recorder) => {
      recorder.workspace.upload('splits', splits);
      return { clumpBoxes: this.recordClumps(recorder, 'splitClumps', count) };
    });
    return new Int32Array(clumpBoxes);
  }

  async countCopies(candidates: Candidates): Promise<number> {
    this.counted ??= await this.count(candidates);
    return this.counted.total;
  }

  async listCopies(candidates: Candidates): Promise<Uint32Array[]> {
    const { total, groups } = this.counted ?? (await this.count(candidates));
    const mostPairs = this.mostPairs ?? largestBuffer(this.trips.workspace.device) / PAIR_BYTES;
    const pieces: Uint32Array[] = [];
    for (let firstSlot = 0; firstSlot < total; firstSlot += mostPairs) {
      const bytes = Math.min(mostPairs, total - firstSlot) * PAIR_BYTES;
      this.params[GHOST_PARAMS.at.firstSlot] = firstSlot;
      const { copies, groupCopies } = await this.trips.run(this.bindings, (recorder) => {
        recorder.workspace.uploadAll({ ghostParams: this.params, groupCopies: groups });
        recorder.workspace.reserve('copies', bytes);
        this.recordCopies(recorder, 'listCopies', { copies: recorder.head('copies', bytes) });
        return { copies: bytes, groupCopies: groups.byteLength };
      });
      checkFinished(groupCopies);
      pieces.push(new Uint32Array(copies));
    }
    return pieces;
  }

  private async count({ scopes, blocks, destinations }: Candidates): Promise<{ total: number; groups: Uint32Array }> {
    const { groupCopies } = await this.trips.run(this.bindings, (recorder) => {
      const zeros = new Uint32Array(this.copyingGroups * groupWords());
      recorder.workspace.uploadAll({ scopes, zoneBlocks: blocks, zoneDestinations: destinations, groupCopies: zeros });
      this.recordCopies(recorder, 'countCopies', { copies: 'unwritten' });
      return { groupCopies: zeros.byteLength };
    });
    const groups = checkFinished(groupCopies);
    const { high, low, firstSlot } = GROUP_COPIES.at;
    let total = 0;
    for (let at = 0; at < groups.length; at += groupWords()) {
      groups[at + firstSlot] = total;
      total += groups[at + high] * 2 ** 16 + groups[at + low];
    }
    return { total, groups };
  }

  /** Leaves the boxes of the next `count` clumps in `clumpBoxes`, and gives the bytes that they take. */
  private recordClumps(recorder: Recorder, entryPoint: 'measureClumps' | 'splitClumps', count: number): number {
    const { params } = this;
    const { firstParent, firstChild } = GHOST_PARAMS.at;
    [params[firstParent], params[firstChild]] = [params[firstChild], this.clumpCount];
    this.clumpCount += count;
    const bytes = count * BOX_WORDS * 4;
    recorder.workspace.upload('ghostParams', params);
    recorder.workspace.reserveAll({ clumpBoxes: bytes, splits: 0 });
    recorder.stage('clumps', (dispatch) => {
      const clumpBoxes = recorder.head('clumpBoxes', bytes);
      dispatch(SHADERS.ghostClumps, 'clearBoxes', groupsFor(count, THREADS), { clumpBoxes });
      dispatch(SHADERS.ghostClumps, entryPoint, groupsFor(this.layout.count), { clumpBoxes });
    });
    return bytes;
  }

  private recordCopies(recorder: Recorder, entryPoint: 'countCopies' | 'listCopies', bindings: Bindings): void {
    recorder.stage('copies', (dispatch) => dispatch(SHADERS.ghostCopies, entryPoint, this.copyingGroups, bindings));
  }
}
