// Drives the ghost shaders, as src/cpu/ghosts.ts drives their twins. Each method that gives a promise waits for the device.

import {
  type Candidates,
  type DeviceGhostInput,
  type GhostInput,
  type GhostKernels,
  MEASURED_WORDS,
  SPLIT_WORDS,
} from '../backend/ghost-kernels.js';
import { findBadValue } from '../core/check-items.js';
import { DeviceColumn } from '../core/columns.js';
import { CurvecutError, itemsChanged } from '../core/errors.js';
import { powerOfTwoFactors } from '../core/exact.js';
import { LATTICE_LIMIT, type Lattice } from '../space/lattice.js';
import { Call } from './call.js';
import { layoutOf, sourceOf, uploadColumns } from './columns.js';
import { GHOST_PARAMS, SURVEY, THREADS } from './layouts.js';
import { encodeParams, groupsFor, type ItemLayout, toOrdered } from './params.js';
import type { BindingSource, Bindings, Recorder } from './recorder.js';
import type { RoundTrips, TripsPool } from './round-trip.js';
import { SHADERS } from './shaders.js';
import { recordSurvey, reserveFixed } from './stages.js';
import { badCoordinateOf, decodeGathered, firstBadItem } from './survey.js';
import { largestBuffer } from './workspace.js';

const PAIR_BYTES = 8;
const INPUT_ANSWER_BYTES = 12;
/** WebGPU's limit. Items differ widely in their work, so each gets a thread of its own as far as this allows. */
const MOST_COPYING_GROUPS = 65_535;
/** What comes before the workgroups' counts in GroupCopies of ghost-copies.wgsl. */
export const TOTAL_BYTES = 12;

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

/** Throws unless the last dispatch has been through all the zones. */
export function totalOf(groupCopies: ArrayBuffer): number {
  const [high, low, isCutShort] = new Uint32Array(groupCopies);
  if (!isCutShort) return high * 2 ** 16 + low;
  throw new CurvecutError('GPU_FAILED', "the GPU failed: its driver cut a shader's loop short; use the CPU backend");
}

const isResidentInput = (input: GhostInput | DeviceGhostInput): input is DeviceGhostInput =>
  input.owners instanceof DeviceColumn;

export class GpuGhosts implements GhostKernels {
  readonly release: () => void;
  readonly trips: RoundTrips;
  private readonly layout: ItemLayout;
  readonly bindings: Bindings;
  private readonly params: Uint32Array;
  private readonly copyingGroups: number;
  private readonly radiiBytes: number;
  private clumpCount = 0;
  private total: number | undefined;

  /** @param mostPairs in one piece of the list; tests pass fewer than a buffer holds */
  constructor(
    pool: TripsPool,
    private readonly input: GhostInput | DeviceGhostInput,
    private readonly mostPairs?: number,
  ) {
    const resident = isResidentInput(input) ? input : undefined;
    ({ layout: this.layout, bindings: this.bindings } = layoutOf(input.items, 0, resident?.owners));
    this.params = encodeLattice(input.lattice);
    new Float64Array(this.params.buffer)[GHOST_PARAMS.at.mostRadius / 2] = resident?.mostRadius ?? 0;
    this.copyingGroups = Math.min(Math.ceil(this.layout.count / THREADS), MOST_COPYING_GROUPS);
    this.radiiBytes = 4 * ((input.radii && this.layout.count) || 1);
    ({ trips: this.trips, release: this.release } = pool.take());
  }

  async measureParts(partCount: number): Promise<Int32Array> {
    const { input, layout } = this;
    const { items, radii } = input;
    const { survey, clumpBoxes, answers } = await this.trips.run(this.bindings, (recorder) => {
      const { workspace } = recorder;
      reserveFixed(workspace);
      uploadColumns(workspace, items);
      workspace.upload('params', encodeParams(layout, null, null));
      workspace.reserve('radii', this.radiiBytes);
      if (!(radii instanceof DeviceColumn)) workspace.upload('radii', radii ?? Int32Array.of(0));
      if (isResidentInput(input)) this.recordInputs(recorder, input);
      else workspace.upload('clumps', input.owners instanceof Int32Array ? input.owners : new Int32Array(input.owners));
      recordSurvey(recorder, layout);
      const clumpBoxes = this.recordClumps(recorder, 'measureClumps', partCount);
      return { survey: SURVEY.bytes, clumpBoxes, answers: isResidentInput(input) ? INPUT_ANSWER_BYTES : 0 };
    });
    if (isResidentInput(input)) await this.checkInputs(input, new Int32Array(answers), firstBadItem(survey));
    else if (firstBadItem(survey) !== undefined) throw findBadValue(input.items);
    return new Int32Array(clumpBoxes);
  }

  async split(splits: Int32Array, count: number): Promise<Int32Array> {
    this.params[GHOST_PARAMS.at.firstParent] = this.clumpCount - splits.length / SPLIT_WORDS;
    const { clumpBoxes } = await this.trips.run(this.bindings, (recorder) => {
      recorder.workspace.upload('splits', splits);
      return { clumpBoxes: this.recordClumps(recorder, 'splitClumps', count) };
    });
    return new Int32Array(clumpBoxes);
  }

  async countCopies({ scopes, blocks, destinations }: Candidates): Promise<number> {
    if (this.total !== undefined) return this.total;
    const { groupCopies } = await this.trips.run(this.bindings, (recorder) => {
      recorder.workspace.reserve('groupCopies', TOTAL_BYTES + 4 * this.copyingGroups);
      recorder.workspace.uploadAll({ scopes, zoneBlocks: blocks, zoneDestinations: destinations });
      recorder.clear('groupCopies', TOTAL_BYTES);
      this.dispatchCopies(recorder, 'countCopies', this.copyingGroups, 'unwritten');
      this.dispatchCopies(recorder, 'sumCopies', 1, 'unwritten');
      return { groupCopies: TOTAL_BYTES };
    });
    this.total = totalOf(groupCopies);
    return this.total;
  }

  async listCopies(candidates: Candidates): Promise<Uint32Array[]> {
    const total = await this.countCopies(candidates);
    const mostPairs = this.mostPairs ?? largestBuffer(this.trips.workspace.device) / PAIR_BYTES;
    const pieces: Uint32Array[] = [];
    for (let firstSlot = 0; firstSlot < total; firstSlot += mostPairs) {
      const { copies, groupCopies } = await this.trips.run(this.bindings, (recorder) => ({
        copies: this.recordCopies(recorder, firstSlot, Math.min(mostPairs, total - firstSlot)),
        groupCopies: TOTAL_BYTES,
      }));
      totalOf(groupCopies);
      pieces.push(new Uint32Array(copies));
    }
    return pieces;
  }

  /** After `countCopies`: leaves a stretch of the pairs in `copies`, and gives the bytes that they take. */
  recordCopies(recorder: Recorder, firstSlot: number, count: number): number {
    const bytes = count * PAIR_BYTES;
    this.params[GHOST_PARAMS.at.firstSlot] = firstSlot;
    recorder.workspace.upload('ghostParams', this.params);
    recorder.workspace.reserve('copies', bytes);
    this.dispatchCopies(recorder, 'listCopies', this.copyingGroups, recorder.head('copies', bytes));
    return bytes;
  }

  private dispatchCopies(recorder: Recorder, entryPoint: string, groups: number, copies: BindingSource): void {
    const radii = recorder.head('radii', this.radiiBytes);
    const groupCopies = recorder.head('groupCopies', TOTAL_BYTES + 4 * this.copyingGroups);
    recorder.stage('copies', (dispatch) =>
      dispatch(SHADERS.ghostCopies, entryPoint, groups, { radii, groupCopies, copies }),
    );
  }

  /** Fills `clumps`, and `radii` from a column, and leaves in `answers` what is wrong with them. */
  private recordInputs(recorder: Recorder, { owners, isHeld }: DeviceGhostInput): void {
    const { workspace } = recorder;
    workspace.reserve('clumps', this.layout.count * 4);
    workspace.uploadAll({ isHeld, answers: new Uint8Array(INPUT_ANSWER_BYTES) });
    workspace.reserve('ghostParams', GHOST_PARAMS.bytes);
    const bindings = { previousOwners: sourceOf(owners), isHeld: recorder.head('isHeld', isHeld.byteLength) };
    recorder.stage('ghost inputs', (dispatch) => {
      dispatch(SHADERS.ghostInputs, 'takeGhostInputs', groupsFor(this.layout.count), bindings);
      dispatch(SHADERS.ghostInputs, 'fetchBadOwner', 1, bindings);
    });
  }

  /** @param surveyed the first item that the survey found bad */
  private async checkInputs(input: DeviceGhostInput, answers: Int32Array, surveyed: number | undefined): Promise<void> {
    const [notBadOwner, notBadRadius, owner] = answers;
    if (notBadOwner !== 0) input.refuseOwner(~notBadOwner, owner);
    const item = notBadRadius === 0 ? surveyed : ~notBadRadius;
    if (item === undefined) return;
    const gathered = await new Call(this.trips, input.items, 0).gather(Uint32Array.of(item));
    const { positions, loads } = decodeGathered(gathered, this.layout);
    if (notBadRadius !== 0) input.refuseRadius(item, loads[0]);
    throw badCoordinateOf(item, positions) ?? itemsChanged();
  }

  /** Leaves the boxes of the next `count` clumps in `clumpBoxes`, and gives the bytes that they take. */
  private recordClumps(recorder: Recorder, entryPoint: 'measureClumps' | 'splitClumps', count: number): number {
    const { params } = this;
    params[GHOST_PARAMS.at.firstChild] = this.clumpCount;
    this.clumpCount += count;
    const bytes = count * MEASURED_WORDS * 4;
    recorder.workspace.upload('ghostParams', params);
    recorder.workspace.reserveAll({ clumpBoxes: bytes, splits: 0 });
    recorder.clear('clumpBoxes', bytes);
    recorder.stage('clumps', (dispatch) => {
      const bindings = {
        clumpBoxes: recorder.head('clumpBoxes', bytes),
        radii: recorder.head('radii', this.radiiBytes),
      };
      dispatch(SHADERS.ghostClumps, 'clearBoxes', groupsFor(count, THREADS), bindings);
      dispatch(SHADERS.ghostClumps, entryPoint, groupsFor(this.layout.count), bindings);
    });
    return bytes;
  }
}
