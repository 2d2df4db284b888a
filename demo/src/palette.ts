import { MAX_PARTS } from './settings.js';

/** In an order that keeps neighbours along the curve apart in hue. */
const SWATCHES = [
  0x4cc9f0, 0xff9f43, 0xa98bff, 0x5fe08a, 0xff5c8a, 0xffe066, 0x4f7dff, 0xff6f4f, 0x22d3bb, 0xf07cf0, 0xb4e33d,
  0xffb3c7, 0x8fb8ff, 0xd9a520, 0xc45cff, 0x9df5d5,
];

/** Each later round of the swatches is mixed with a grey, by a weight. */
const ROUNDS = [
  [0, 0],
  [255, 0.4],
  [0, 0.28],
  [128, 0.4],
];

export const mix = (from: number, to: number, weight: number): number => from + (to - from) * weight;

/** Red, green and blue from 0 to 255, for each colour index. */
export const PALETTE = Array.from({ length: MAX_PARTS }, (_, colour) => {
  const [grey, weight] = ROUNDS[Math.floor(colour / SWATCHES.length)];
  const swatch = SWATCHES[colour % SWATCHES.length];
  return [16, 8, 0].map((shift) => Math.round(mix((swatch >> shift) & 255, grey, weight)));
});

/** A particle's shade is its owner's colour index, plus this bit if the balancer has just moved it. */
export const MOVED = 256;

export function cssColour(colour: number, whiteness = 0): string {
  return `rgb(${PALETTE[colour].map((byte) => mix(byte, 255, whiteness)).join(' ')})`;
}
