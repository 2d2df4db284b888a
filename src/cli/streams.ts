// How the command names its files and streams.

export const STANDARD_STREAM = '-';

export const nameOf = (file: string): string => (file === STANDARD_STREAM ? 'standard input' : file);
