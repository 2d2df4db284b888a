import type { Backend, ItemPasses } from '../../backend/backend.js';
import { CurvecutError } from '../../core/errors.js';
import { sumOf } from '../../core/parts.js';
import { surveyedIndices } from '../../core/sample.js';
import { firstWhere } from '../../core/search.js';
import type { Awaitable } from '../../core/task.js';
import type { Box } from '../../core/types.js';
import type { LoadedItems, Sample, Survey } from '../../core/view.js';
import { hasExactLoads } from '../../spatial/view/arrange.js';
import { ranksOf } from '../exchange/shuffle.js';
import { joinArrays } from '../messaging/converters.js';
import type { Session } from '../messaging/session.js';
import { shardedBoxes } from './sharded-boxes.js';
import { ShardedView } from './sharded-view.js';

function mergeBoxes(left: Box | null, right: Box | null): Box | null {
  if (left === null || right === null) return left ?? right;
  return {
    min: left.min.map((low, axis) => Math.min(low, right.min[axis])),
    max: left.max.map((high, axis) => Math.max(high, right.max[axis])),
  };
}

function mergeSurveys(left: Survey, right: Survey): Survey {
  const total = left.wholeTotal === null || right.wholeTotal === null ? null : left.wholeTotal + right.wholeTotal;
  return {
    count: left.count + right.count,
    extent: mergeBoxes(left.extent, right.extent),
    sample: joinArrays([left.sample, right.sample]),
    largestLoad: Math.max(left.largestLoad, right.largestLoad),
    wholeTotal: total !== null && total < 2n ** 64n ? total : null,
  };
}

const joinSamples = (left: Sample, right: Sample): Sample => ({
  positions: joinArrays([left.positions, right.positions]),
  loads: joinArrays([left.loads, right.loads]),
});

/** This rank's share of a sample. */
function sampleShard(shard: LoadedItems, first: number, chosen: Float64Array): Awaitable<Sample> {
  const chosenBefore = (item: number): number => firstWhere(0, chosen.length, (at) => chosen[at] >= item);
  const own = chosen.subarray(chosenBefore(first), chosenBefore(first + shard.survey.count));
  return shard.sample(own.map((item) => item - first));
}

function shardedPasses(session: Session, own: ItemPasses): ItemPasses {
  const sum = async (counting: Awaitable<Float64Array>): Promise<Float64Array> => {
    const counts = BigUint64Array.from(await counting, BigInt);
    return Float64Array.from(await session.sum(`a sum of ${counts.length} counts`, counts), Number);
  };
  return {
    ...own,
    countOutside: (...question) => sum(own.countOutside(...question)),
    ownersOfMarked: (...question) => sum(own.ownersOfMarked(...question)),
    weighMoves: (...question) => sum(own.weighMoves(...question)),
  };
}

/**
 * Makes a rank's own backend stand for all ranks' items, so that the strategies run on it as they are.
 * @param counts how many items each rank has
 */
export function shardedBackend(session: Session, local: Backend, counts: Float64Array): Backend {
  const [first, count] = [sumOf(counts.subarray(0, session.rank)), sumOf(counts)];
  return {
    name: local.name,
    ranks: ranksOf(session),
    withCount: async (own) =>
      shardedBackend(session, local, await session.concatenate('the counts of the shards', Float64Array.of(own))),
    passes: (items) => shardedPasses(session, local.passes(items)),
    async load(items) {
      const shard = await local.load(items);
      try {
        const sample = items.positions
          ? (await sampleShard(shard, first, surveyedIndices(count))).positions
          : shard.survey.sample;
        const survey = await session.step('the survey', { ...shard.survey, sample }, mergeSurveys);
        if (survey.wholeTotal === null && hasExactLoads(items)) {
          throw new CurvecutError(
            'INVALID_LOAD',
            `${items.loadsName ?? 'loads'} in a BigUint64Array are never rounded, so all ranks' loads must be whole and must total under 2^64; pass a Float64Array to have them rounded`,
          );
        }
        return {
          survey,
          arrange: async (...how) => ShardedView.over(session, await shard.arrange(...how)),
          openBoxes: shardedBoxes(session, shard, first),
          sample: async (chosen) => session.step('a sample', await sampleShard(shard, first, chosen), joinSamples),
          extentWithin: async (box) => session.step('the bulk', await shard.extentWithin(box), mergeBoxes),
          release: () => shard.release(),
        };
      } catch (error) {
        shard.release();
        throw error;
      }
    },
  };
}
