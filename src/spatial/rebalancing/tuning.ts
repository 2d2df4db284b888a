// Every constant that trades one good against another. None affects a guarantee. `npm run bench -- rebalance` shows
// what a change costs in moves, ranges, cut edges and time.

// Goals

/** How far from its target to its cap a receiver is filled. More needs fewer receivers, which go over again sooner. */
export const RECEIVER_FILL = 0.8;

// Transfer

/** Beyond this many ranges, a part gets a new one only if others have next to no room. Fewer leaves less choice. */
export const ENOUGH_RANGES = 4;
/** What such a part's room counts for. */
export const CROWDED_WORTH = 0.03;
/** The share of the most room that a part beside the donor needs, to be preferred. Less gives more, smaller ranges. */
export const NEIGHBOUR_ROOM = 0.5;
/** What touching the donor counts for, far from the new range. It only breaks ties. */
export const FAR_TOUCH = 0.01;
/** How many samples of a range tell which parts touch it. More find more of them, for more look-ups. */
export const TILES = 16;
/** How many tiles' worth of keys the cube around a sample may hold. More reaches parts that are near but do not touch. */
export const CUBE_TILES = 4;
/** How many places in a newcomer's range are tried for others that it would touch. More finds more, slower. */
export const LUMP_SAMPLES = 8;

// Repair

/**
 * What may be moved beyond need. A *price* is the most for one island, in its part's targets. An *allowance* is the most
 * in all, in multiples of what had to move. More of either keeps the parts more whole, and moves more.
 */
export interface RepairEffort {
  /** In a plan of FEW_RANGES a part. */
  least: { price: number; allowance: number };
  /** What each further range a part adds, up to MANY_RANGES. */
  rise: { price: number; allowance: number };
  /** What each range that the flow has just opened counts for in this. */
  newRange: number;
  /** The most that a part may move to be rid of a piece when it adopts a range, in multiples of the piece's load. */
  adoption: number;
  /** A plan of up to this many ranges is left as it is, since each of them holds so much of the load. */
  smallPlan?: number;
}
export const FEW_RANGES = 1.2;
export const MANY_RANGES = 2;
const NOTHING = { price: 0, allowance: 0 };
export const NO_REPAIR: RepairEffort = { least: NOTHING, rise: NOTHING, newRange: 0, adoption: 0 };
/** A change of load is often brief, and its islands go back cheaply once it has passed. */
export const REPAIR_FOR_LOAD: RepairEffort = {
  least: { price: 0.02, allowance: 0.3 },
  rise: { price: 1, allowance: 3 },
  newRange: 0,
  adoption: 0,
};
/** A change of parts lasts, and so do its islands. */
export const REPAIR_FOR_PARTS: RepairEffort = {
  least: NOTHING,
  rise: { price: 8, allowance: 12 },
  newRange: 1,
  adoption: 3,
  smallPlan: 10,
};
/** An edge between groups costs more than one inside a group, so a group has an island only if it saves much. */
export const REPAIR_OF_GROUPS: RepairEffort = {
  least: { price: 4, allowance: 12 },
  rise: NOTHING,
  newRange: 0,
  adoption: 2,
};
/** The limits of the search for one relay, and of the relays for one island. More dissolves more islands, slower. */
export const MOST_HOPS = 12;
export const MOST_SEARCHED = 96;
export const MOST_RELAYS = 32;

// Snap

/** An item over this share of its receiver's target stays put when a cut falls in it, and is left to packing. */
export const HEAVY_ITEM = 0.25;

// Pack

/** A flow that closes less of the gap to the limit than this is stuck on heavy items, and would only add ranges. */
export const LEAST_FLOW_GAIN = 0.25;
/** Packing sees this many single items at each end of a range, and this many slices. More packs tighter, slower. */
export const END_ITEMS = 24;
export const SLICES = 48;
/** How many parts, and how many of its own blocks, a part tries to trade with. More packs tighter, slower. */
export const TRADE_PARTNERS = 48;
export const TRADE_OFFERS = 12;
/** The share of its excess that a part must be rid of by one trade. Less packs tighter, in more trades and ranges. */
export const LEAST_TRADE = 0.02;
/** Where the limit is out of reach: how many levels to try, and the least gain, in mean items, that is worth a try. */
export const PACK_BISECTIONS = 8;
export const LEAST_PACK_GAIN = 0.03;
/** There, no level is tried within this many mean items of perfect, which would take ever more trades and ranges. */
export const FINEST_PACKING = 0.12;
/** Each top-up sees finer blocks than the last. With no end, parts could swap loads that doubles round away. */
export const MOST_TOP_UPS = 6;

// Reframe

/**
 * An item is *far* outside the frame beyond this share of a part's width, and the frame is renewed when over this share
 * of the items are. More of either renews it less often, and leaves more items piled on its faces.
 */
export const FAR = 1 / 8;
export const MOST_FAR = 0.05;
/** A new frame that keeps this share of the owners ends the search for one. More may sort the items once more. */
export const KEPT_ENOUGH = 0.9;
/** How many items are asked for their previous owner. More keeps more owners, for time and memory. */
export const SAMPLES_A_PART = 64;
export const MOST_SAMPLES = 2 ** 21;
/** The share of a part's items that one more range must keep with their owner. Less moves less, in more ranges. */
export const RANGE_WORTH = 0.04;
/** What a new item left without an owner counts for, beside an item that keeps its own. More frees more to go anywhere. */
export const NEW_ITEM_WORTH = 0.1;
