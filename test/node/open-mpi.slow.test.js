import { describeMpi } from '../support/mpi.js';
import { commandTests } from './command-tests.js';
import { transportTests } from './transport-tests.js';

describeMpi('Open MPI', (family) => {
  transportTests(family);
  commandTests(family);
});
