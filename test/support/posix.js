import { test } from 'vitest';

/** For tests that need what Windows lacks: sh, /dev, signals, permission bits, symbolic links or POSIX paths. */
export const onPosix = test.skipIf(process.platform === 'win32');
