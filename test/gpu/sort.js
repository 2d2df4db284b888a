import { checkSame } from '../../bench/support/timing.ts';
import { SUMMARY } from '../../src/gpu/layouts.ts';
import { RoundTrips } from '../../src/gpu/round-trip.ts';
import { recordSort, reserveFixed, reserveList } from '../../src/gpu/stages.ts';

/** The items fall, so that a sort that settled ties by item would not pass for a stable one. */
export async function checkSort(device, keys, likelyLength) {
  const { length } = keys;
  const itemAt = (slot) => length - slot;
  const summary = new BigUint64Array(SUMMARY.bytes / 8);
  summary[SUMMARY.at.ones / 2] = keys.reduce((bits, key) => bits | key, 0n);
  summary[SUMMARY.at.zeros / 2] = keys.reduce((bits, key) => bits | ~key, 0n);
  const slots = Array.from(keys.keys());
  const trips = new RoundTrips(device);
  const sorted = await trips.run({}, (recorder) => {
    const { workspace } = recorder;
    reserveFixed(workspace);
    reserveList(workspace, length);
    const listItems = Uint32Array.from(slots, itemAt);
    workspace.uploadAll({ summary, listLength: Uint32Array.of(length), listKeys: keys, listItems });
    recordSort(recorder, likelyLength);
    return { listKeys: 8 * length, listItems: 4 * length };
  });
  trips.destroy();
  slots.sort((a, b) => Number(keys[a] - keys[b]));
  checkSame('keys', new BigUint64Array(sorted.listKeys), keys.slice().sort());
  checkSame('items', new Uint32Array(sorted.listItems), slots.map(itemAt));
}
