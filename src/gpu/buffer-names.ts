/** The buffers that a workspace may hold. A shader's binding of one of these names gets that buffer by default. */
export const BUFFER_NAMES = [
  // Settings, and the caller's columns where they come from the host.
  'params',
  'request',
  'places',
  'loads',
  'owners',
  // Results over all items.
  'survey',
  'reach',
  'bulkSurvey',
  'summary',
  'status',
  // Keys and buckets.
  'planes',
  'keys',
  'guide',
  'bucketOf',
  'bucketCounts',
  'bucketLoads',
  // The list, and the working memory of its sort and scan.
  'marks',
  'chosen',
  'listLength',
  'listKeys',
  'listItems',
  'spareKeys',
  'spareItems',
  'blockSums',
  'blockDigits',
  'bandDigits',
  // Cuts and parts.
  'candidates',
  'cutSlots',
  'runSlots',
  'cutKeys',
  'cutItems',
  'rangeOwners',
  'partLoads',
  'partStarts',
  // Boxes.
  'divisions',
  'searchOfBox',
  'searches',
  'markTallies',
  'outlines',
  // Items that the host fetches.
  'wantedItems',
  'gathered',
  'sumWidth',
  'wantedLoads',
  'foundItems',
  // Rebalancing.
  'boxes',
  'outside',
  'successors',
  'movedItems',
  'movedFrom',
  'movedTo',
  'answers',
  // Ghosts.
  'ghostParams',
  'radii',
  'clumps',
  'splits',
  'clumpBoxes',
  'scopes',
  'zoneBlocks',
  'zoneDestinations',
  'groupCopies',
  'copies',
  'isHeld',
  // Rows that move between ranks.
  'rowJobs',
  'groupFates',
  'fates',
  'rowOrder',
  // Constants.
  'curve2',
  'curve3',
  'passIndices',
  'noLimit',
  // For the bindings that a dispatch does not use.
  'unread',
  'unwritten',
] as const;

export type BufferName = (typeof BUFFER_NAMES)[number] | `${'read-back' | 'kept' | 'packed' | 'staged'} ${number}`;
