// Says what the pictures show, and where it was balanced.
import type { App } from '../app.js';
import { find, setText } from '../dom.js';
import { formatCount } from '../format.js';
import type { Job } from '../job.js';

function describeBackend({ backend, workers }: Job): string {
  return {
    resident: 'in place on the GPU',
    gpu: 'on the GPU',
    cpu: 'on the CPU',
    sharded: `across ${workers} Web Workers`,
  }[backend];
}

export function connectStatus(app: App): void {
  app.observers.add(({ scene, step }, job) => {
    const what = `${formatCount(scene.count)} ${scene.still ? `rows of ${scene.still.name}` : 'particles'}`;
    const parts = job.parts.length === 1 ? '1 part' : `${job.parts.length} parts`;
    setText(find('#status'), `${what} in ${parts}, balanced ${describeBackend(job)}`);
    setText(find('#step-count'), scene.still ? '' : `step ${formatCount(step)}`);
    setText(
      find('#notes'),
      app.isClusterDown ? 'No node can take any work, so this is the last cluster that could.' : '',
    );
  });
}
