// The constants of the `boxes` strategy, each with what it trades. `npm run bench -- boxes` shows their effect.
// Each is exported by itself, so that a bundle has only the values that it uses.

/**
 * A larger sample finds the gaps between clusters more surely, and takes the host longer at every level. By dimensions,
 * since a plane passes near fewer of the same number of items in 2D.
 */
export const leastSampled = { 2: 49_152, 3: 8192 };
/** The sample grows with the parts beyond this many, so that the smallest boxes keep as many items each. */
export const partsSampled = 256;
/** Bounds the host's memory, at about 130 bytes a sampled item. */
export const mostSampled = 2 ** 19;
/** If a few items carry most of the load, a sample misjudges where planes fall. So this many times more are searched for them. */
export const heavyTailFactor = 16;
/** A plane's count is trusted beyond this many standard deviations. Less follows noise; more misses real gaps. */
export const noise = 0.9;
/** How far around a plane, as a share of the box's load, its count is compared with others. */
export const smoothing = 0.2;
/** Levels beyond the fewest possible. Uneven splits cut fewer edges, and each level costs a GPU a wait. */
export const spareLevels = 1;
/** How many percent more edges are worth 1% less imbalance, where a heavy item lies on a plane. */
export const imbalancePrice = 4;

/** Under `planes`, a tree that is this even is not searched for a better one. */
export const evenEnough = 1.005;
/** The search ends this near to the best level. Less takes more turns of it. */
export const searchPrecision = 0.001;
/** Its table of loads: the most items that are read for it, and the most marks an axis if 1, 2 or 3 may be cut. */
export const mostTabled = 2 ** 18;
export const mostMarks = [2 ** 18, 1024, 128];
/** How many divisions of a box's parts it tries on each axis, and how many in all. More finds more, slower. */
export const waysAnAxis = 12;
export const triesAPart = 48;

/** How much busier a newcomer's sibling counts as for each plane above it that it touches. More heeds the loads less. */
export const touchedPlane = 0.005;
/** A lone newcomer may move this many times its own load before other places are tried. Less makes it thinner. */
export const joinMoves = 5;
/** Each try is beside a branch this many times as large as the last, with this many places of each size. */
export const joinGrowth = 3;
export const joinTries = 3;
/** A thinner place that is forecast to move too much is still tried if that is this many times less than the best so far. */
export const joinGain = 1.2;
/** The items at a face of a box are this share of one part's. Fewer are noisier, and more reach deeper than what moves. */
export const nearFace = 0.5;
/** A branch is divided afresh once it cuts this many times the edges of a fresh one. Less moves more load. */
export const wornEdges = 1.18;
/** Or once it is this many levels deeper than a fresh one. More makes every later call slower. */
export const wornLevels = 2;
/** How far under its forecast a fresh branch may turn out. Less tries more branches out, which takes time. */
export const forecastDoubt = 0.9;
/** Around parts that heavy items keep too busy, ever larger branches are divided afresh, each this many times the last. */
export const rebuildGrowth = 4;
/** Tries at moving this much of what `maxMoved` allows, each of which places the tree once more. */
export const capTries = 8;
export const leastCapUsed = 0.8;
/** A call whose moves are forecast at up to this many times `maxMoved` first tries to do without the cap. */
export const forecastOfMovesDoubt = 1.1;
