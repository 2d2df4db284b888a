#!/usr/bin/env node
import { CommanderError } from 'commander';
import { CurvecutError, type ErrorCode } from '../core/errors.js';
import { findLauncher } from '../node/mpi-launcher.js';
import { ReportedElsewhere, refuseOnRanks } from './mpi-group.js';
import { createProgram } from './program.js';
import { printable } from './report.js';

/** These exit with 1. Every other code means that the input or the usage was wrong, and exits with 2. */
const MACHINE_FAILURES: ErrorCode[] = [
  'WRITE_FAILED',
  'OUT_OF_MEMORY',
  'ABORTED',
  'DESTROYED',
  'CPU_UNAVAILABLE',
  'GPU_UNAVAILABLE',
  'GPU_FAILED',
  'GROUP_TIMEOUT',
  'MEMBER_LOST',
  'MEMBER_FAILED',
  'MPI_UNAVAILABLE',
  'MPI_FAILED',
];

// A reader such as `head` may stop listening, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  console.error(`error: cannot write to standard output: ${error.message}`);
  process.exit(1);
});

/** Under a launcher every rank meets the same usage error, so the ranks print it and not the parser. */
const isOnRanks = process.argv.includes('--mpi') && findLauncher() !== undefined;

createProgram(isOnRanks ? { outputError() {} } : {})
  .parseAsync()
  .catch((error: unknown) => {
    if (!(isOnRanks && error instanceof CommanderError && error.exitCode !== 0)) throw error;
    return refuseOnRanks(error.message.replace(/^error: /, ''));
  })
  .catch((error: unknown) => {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else if (error instanceof CurvecutError) {
      if (!(error instanceof ReportedElsewhere)) console.error(`error: ${printable(error.message)}`);
      process.exitCode = MACHINE_FAILURES.includes(error.code) ? 1 : 2;
    } else {
      console.error(error);
      process.exitCode = 1;
    }
  });
