import { expect, test } from 'vitest';
import { packReads } from '../../src/gpu/round-trip.ts';

test('reads share a buffer until it would be too large, and empty ones take none', () => {
  expect(packReads({ survey: 0 }, 100)).toEqual([]);
  expect(packReads({ survey: 60, summary: 0, keys: 40, owners: 4 }, 100)).toEqual([
    {
      pieces: [
        { name: 'survey', offset: 0, bytes: 60 },
        { name: 'keys', offset: 60, bytes: 40 },
      ],
      size: 100,
    },
    { pieces: [{ name: 'owners', offset: 0, bytes: 4 }], size: 4 },
  ]);
});
