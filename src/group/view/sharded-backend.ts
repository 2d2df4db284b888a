import type { Backend, ItemPasses } from '../../backend/backend.js';
import type { LoadedItems, Sample, Survey } from '../../core/backend.js';
import { CurvecutError } from '../../core/errors.js';
import { firstWhere } from '../../core/search.js';
import type { Awaitable } from '../../core/task.js';
import type { Box } from '../../core/types.js';
import { hasExactLoads } from '../../spatial/view/arrange.js';
import type { Session } from '../messaging/session.js';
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
    largestLoad: Math.max(left.largestLoad, right.largestLoad),
    wholeTotal: total !== null && total < 2n ** 64n ? total : null,
  };
}

function joinSamples(left: Sample, right: Sample): Sample {
  const join = (column: keyof Sample): Float64Array => {
    const joined = new Float64Array(left[column].length + right[column].length);
    joined.set(left[column]);
    joined.set(right[column], left[column].length);
    return joined;
  };
  return { positions: join('positions'), loads: join('loads') };
}

async function sampleShards(session: Session, shard: LoadedItems, chosen: Float64Array): Promise<Sample> {
  const { count } = shard.survey;
  const [first] = await session.sumBefore('the sizes of the shards', Float64Array.of(count));
  const chosenBefore = (item: number): number => firstWhere(0, chosen.length, (at) => chosen[at] >= item);
  const own = chosen.subarray(chosenBefore(first), chosenBefore(first + count)).map((item) => item - first);
  return session.step('a sample', await shard.sample(own), joinSamples);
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

/** Makes a rank's own backend stand for all ranks' items, so that the strategies run on it as they are. */
export function shardedBackend(session: Session, local: Backend): Backend {
  return {
    name: local.name,
    passes: (items) => shardedPasses(session, local.passes(items)),
    async load(items) {
      const shard = await local.load(items);
      try {
        const survey = await session.step('the survey', shard.survey, mergeSurveys);
        if (survey.wholeTotal === null && hasExactLoads(items)) {
          throw new CurvecutError(
            'INVALID_LOAD',
            `${items.loadsName ?? 'loads'} in a BigUint64Array are never rounded, so all ranks' loads must be whole and must total under 2^64; pass a Float64Array to have them rounded`,
          );
        }
        return {
          survey,
          arrange: async (...how) => ShardedView.over(session, await shard.arrange(...how)),
          sample: (chosen) => sampleShards(session, shard, chosen),
          release: () => shard.release(),
        };
      } catch (error) {
        shard.release();
        throw error;
      }
    },
  };
}
