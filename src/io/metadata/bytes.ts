// Metadata should be UTF-8, but tools also keep pickles and the like there. As in Python's "surrogateescape", each high
// byte of such a value is held as a lone surrogate, which no UTF-8 decodes to.

const SURROGATE = 0xdc00;
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Throws if the bytes are not UTF-8. */
export const decodeUtf8 = (bytes: Uint8Array): string => decoder.decode(bytes);

export function metadataText(bytes: Uint8Array): string {
  try {
    return decodeUtf8(bytes);
  } catch {
    return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : SURROGATE + byte)).join('');
  }
}

export function metadataBytes(text: string): Uint8Array {
  if (!/[\udc80-\udcff]/u.test(text)) return new TextEncoder().encode(text);
  return Uint8Array.from(text, (character) => character.charCodeAt(0) % SURROGATE);
}
