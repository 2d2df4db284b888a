// Each picture's card for the picked particle: its part, what that part needs of others, and who keeps its record.
import type { App } from '../app.js';
import { create, find, setText } from '../dom.js';
import { formatCount, formatPercent } from '../format.js';
import type { Halo } from '../halo.js';
import type { Job, Part } from '../job.js';
import { cssColour } from '../palette.js';
import { markKey, type Ring } from './ring.js';

function nameInColour({ id, colour }: Part, prefix = ''): HTMLElement {
  const name = create('b', {}, prefix + id);
  name.style.color = cssColour(colour);
  return name;
}

function fillCard(card: HTMLElement, halo: Halo, keeper: string | undefined, { parts, isCluster }: Job): void {
  const { part, neighbours, owned, ghosts } = halo;
  const names = neighbours.flatMap((neighbour) => [', ', nameInColour(parts[neighbour])]).slice(1);
  const keepers = parts.filter(({ id }) => id === keeper).map((found) => nameInColour(found));
  find('.owner', card).replaceChildren(nameInColour(parts[part], isCluster ? '' : 'part '));
  setText(
    find('.ghosts', card),
    `${formatCount(ghosts.length)}, or ${formatPercent(ghosts.length / owned)} of its own ${formatCount(owned)}`,
  );
  find('.neighbours', card).replaceChildren(...(names.length > 0 ? names : ['none']));
  find('.keeper', card).replaceChildren(...keepers);
}

export function connectInspector(app: App, clusterRing: () => Ring): void {
  const { stage } = app;
  const panes = Object.values(stage.panes);
  for (const { card } of panes) find('button', card).addEventListener('click', () => stage.unpick());
  find('#panes').addEventListener('keydown', ({ key }) => key === 'Escape' && stage.unpick());

  let shown: typeof stage.picked;
  app.observers.add(({ scene }, job) => {
    const { picked } = stage;
    const key = picked && job.isCluster ? `item-${picked.item}` : undefined;
    markKey(clusterRing(), key);
    for (const { card } of panes) card.hidden = !picked;
    if (!picked) return;

    const keeper = key && clusterRing().find(key);
    for (const { method } of job.pictures) {
      const { card } = stage.panes[method];
      setText(find('h3', card), `${scene.still ? 'Item' : 'Particle'} ${formatCount(picked.item)}`);
      fillCard(card, stage.halos.get(method) as Halo, keeper, job);
    }
    // On a phone the picture may be partly scrolled away.
    if (picked !== shown) stage.panes[picked.method].card.scrollIntoView({ block: 'nearest' });
    shown = picked;
  });
}
