// A way around an MPI_Finalize that may never return.
//
// In MPICH before 4.2 on UCX, each rank flushes its connections and then blocks in the launcher's barrier, where it
// answers nobody. Over TCP a flush needs the peer's answer, so a rank that comes a moment after its peer waits for
// ever. C programs hang alike; MPICH's pull request 6596 removed that barrier. No order of MPI calls is safe, so on
// those versions a rank leaves the flush out, and itself tells the launcher what MPI_Finalize would have.
import { readSync, writeSync } from 'node:fs';
import { CurvecutError } from '../core/errors.js';
import type { MpiLibrary } from './mpi-library.js';

/** One exchange in the PMI-1 wire protocol: a line out, and a line back. */
function askLauncher(socket: number, command: string, answer: string): void {
  writeSync(socket, `cmd=${command}\n`);
  const bytes = Buffer.alloc(1024);
  let reply = '';
  for (let length = 1; length > 0 && !reply.includes('\n'); reply += bytes.toString('latin1', 0, length)) {
    length = readSync(socket, bytes);
  }
  if (!reply.startsWith(`cmd=${answer}`)) {
    throw new CurvecutError('MPI_FAILED', `the launcher answered ${command} with ${JSON.stringify(reply)}`);
  }
}

/** What to call in place of MPI_Finalize, once no message is in flight. Undefined where MPI_Finalize will do. */
export function safeFinalize({ description }: Pick<MpiLibrary, 'description'>): (() => void) | undefined {
  const mayHang = /^MPICH Version:\s*(3\.|4\.[01]\b)/.test(description) && /Device:\s*ch4:ucx/.test(description);
  // A build that names another PMI does not speak this protocol.
  const speaksPmi1 =
    process.env.PMI_FD !== undefined && !/--with-pmi(x|lib)?=(?!simple|pmi1|default)/.test(description);
  if (!mayHang || !speaksPmi1) return undefined;
  return () => {
    const socket = Number(process.env.PMI_FD);
    // No rank may exit, and so reset its connections, while another still reads from them.
    askLauncher(socket, 'barrier_in', 'barrier_out');
    askLauncher(socket, 'finalize', 'finalize_ack');
  };
}
