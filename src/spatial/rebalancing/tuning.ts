// Every constant that trades one good against another. None affects a guarantee. `npm run bench -- rebalance` shows
// what a change costs in moves, ranges, cut edges and time.

// Goals

/** How far from its target to its cap a receiver is filled. More needs fewer receivers, which go over again sooner. */
export const RECEIVER_FILL = 0.8;

// Reframe

/**
 * An item is *far* outside the frame beyond this share of a part's width, and the frame is renewed when over this share
 * of the items are. More of either renews it less often, and leaves more items piled on its faces.
 */
export const FAR = 1 / 8;
export const MOST_FAR = 0.05;
/** A new frame that keeps this share of the owners ends the search for one. More may sort the items once more. */
export const KEPT_ENOUGH = 0.9;
