// The pictures, the camera that they share and the particle that is picked in them.
import { readAddress, writeAddress } from '../address.js';
import { Camera, nearestPoint } from '../camera.js';
import { find } from '../dom.js';
import { forEachMethod } from '../engines/engine.js';
import { findHalo, type Halo } from '../halo.js';
import type { Job, Method } from '../job.js';
import type { Settings } from '../settings.js';
import type { Simulation } from '../simulation.js';
import type { Outcome } from '../solvers/backend.js';
import type { Stopwatch } from '../stopwatch.js';
import { CurveTracer } from './curve.js';
import { listenForGestures } from './gestures.js';
import { Pane } from './pane.js';

export class Stage {
  /** `method` is that of the picture which was clicked. */
  picked: { item: number; method: Method } | undefined;
  /** In each picture, that of the part which owns the picked particle. */
  readonly halos = new Map<Method, Halo>();
  readonly panes = forEachMethod((method) => new Pane(method));
  private camera: Camera | undefined;
  private tracer = new CurveTracer();
  /** Answered in the next frame, when the particles are not being moved. */
  private click: { pane: Pane; x: number; y: number } | undefined;
  private halosFor: { outcomes: Outcome[]; item: number; reach: number } | undefined;

  constructor(private readonly requestFrame: () => void) {
    for (const pane of Object.values(this.panes)) {
      find('#panes').append(pane.root);
      new ResizeObserver(requestFrame).observe(pane.picture);
      const reset = (): void => this.moveCamera((camera) => camera.reset());
      pane.resetButton.addEventListener('click', () => {
        pane.picture.focus();
        reset();
      });
      listenForGestures(pane.picture, {
        drag: (right, down) => this.moveCamera((camera) => camera.drag(right, down, pane.project(camera))),
        zoom: (factor, x, y) => this.moveCamera((camera) => camera.zoomAt(factor, x, y, pane.project(camera))),
        reset,
        pick: (x, y) => {
          this.click = { pane, x, y };
          requestFrame();
        },
      });
    }
  }

  /** Only the page's first scene is seen from where the address says. */
  reset({ scene }: Simulation): void {
    const pose = this.camera ? null : readAddress().get('camera');
    this.camera = new Camera(scene, pose);
    this.showPose(this.camera);
    this.tracer = new CurveTracer();
    this.picked = this.click = undefined;
  }

  unpick(): void {
    this.picked = undefined;
    this.requestFrame();
  }

  /**
   * Takes in new outcomes.
   * @param isStep whether they are due to a step and to nothing else; only such outcomes count in the means
   */
  record({ outcomes }: Simulation, { pictures }: Job, isStep: boolean): void {
    for (const { root, method } of Object.values(this.panes)) {
      root.hidden = !outcomes.some((outcome) => outcome.method === method);
    }
    // If one picture starts anew, both histories do, so that they cover the same steps.
    const startsAnew = outcomes.some(({ moved }) => moved === undefined);
    for (const { method, moved } of outcomes) {
      const { readout } = this.panes[method];
      if (startsAnew) readout.forget();
      else if (isStep && moved) readout.record(moved);
    }
    const greatest = Math.max(...outcomes.map(({ method }) => this.panes[method].readout.greatestMoved));
    for (const [at, outcome] of outcomes.entries()) {
      const pane = this.panes[outcome.method];
      pane.showCaption(outcome, pictures[at].strategy);
      pane.readout.showBars(outcome);
      pane.readout.showHistory(greatest);
    }
  }

  showFigures({ outcomes }: Simulation): void {
    for (const outcome of outcomes) this.panes[outcome.method].readout.showFigures(outcome);
  }

  async draw(simulation: Simulation, settings: Settings, stopwatch: Stopwatch): Promise<void> {
    const { scene, outcomes } = simulation;
    const camera = this.camera as Camera;
    if (!settings.paused && scene.motion) camera.drift();
    await this.answerClick(simulation, camera);
    const item = this.picked?.item;
    if (item === undefined) this.halosFor = void this.halos.clear();
    else await stopwatch.time('ghosts', () => this.findHalos(simulation, item, settings.reach));

    const hasCurve = outcomes.some(({ result }) => !result.plan.tree);
    const needsCurve = hasCurve && (settings.curve || (settings.cuts && scene.dimensions === 3));
    const sample = needsCurve ? await stopwatch.time('copy out', () => simulation.readSample()) : undefined;
    const picked = item === undefined ? undefined : { item, points: await simulation.readPoints() };
    await stopwatch.time('draw', () =>
      Promise.all(
        outcomes.map((outcome) =>
          this.panes[outcome.method].drawParticles(simulation, camera, {
            // Moves would be taken for ghosts, which are white too.
            flash: settings.flash && !picked,
            parts: outcome.parts,
            halo: this.halos.get(outcome.method),
          }),
        ),
      ),
    );
    await stopwatch.time('overlay', () => {
      const curve = sample && this.tracer.trace(sample, scene.dimensions);
      const layers = { scene, showsCurve: settings.curve, showsCuts: settings.cuts, curve };
      for (const outcome of outcomes) {
        const [pane, halo] = [this.panes[outcome.method], this.halos.get(outcome.method)];
        pane.overlay.draw(pane.project(camera), outcome, { ...layers, picked: picked && halo && { ...picked, halo } });
      }
    });
  }

  private moveCamera(move: (camera: Camera) => void): void {
    if (!this.camera) return;
    move(this.camera);
    this.showPose(this.camera);
    this.requestFrame();
  }

  private showPose({ pose, scene }: Camera): void {
    for (const { resetButton } of Object.values(this.panes)) resetButton.hidden = pose === undefined;
    // A link cannot carry a file, so it would show the moving scene from an odd place.
    writeAddress({ camera: scene.still ? undefined : pose });
  }

  private async answerClick(simulation: Simulation, camera: Camera): Promise<void> {
    const { click } = this;
    if (!click) return;
    this.click = undefined;
    const { pane, x, y } = click;
    const item = nearestPoint(await simulation.readPoints(), pane.project(camera), x, y);
    this.picked = { item, method: pane.method };
    const isLow = y > pane.picture.clientHeight / 2;
    for (const { card } of Object.values(this.panes)) card.classList.toggle('high', isLow);
  }

  private async findHalos(simulation: Simulation, item: number, reach: number): Promise<void> {
    const { outcomes } = simulation;
    const known = this.halosFor;
    if (known?.outcomes === outcomes && known.item === item && known.reach === reach) return;
    for (const outcome of outcomes) this.halos.set(outcome.method, await findHalo(simulation, outcome, item, reach));
    this.halosFor = { outcomes, item, reach };
  }
}
