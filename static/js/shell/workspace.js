/**
 * The controls and panels around a scene. It shows any run; a mode adds what only a live session or only a replay has.
 *
 * @import { Decision, Playback } from 'jevsim-protocol'
 * @import { Run } from '../run/run.js'
 * @import { CameraMode } from '../scene/cameras.js'
 * @import { Trace } from '../scene/traces.js'
 * @import { Action, WorldContext, WorldView } from '../worlds/contract.js'
 * @import { Shortcut } from './keyboard.js'
 * @import { Tab } from './widgets.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { clock, words } from '../format.js';
import { camerasOf } from '../scene/cameras.js';
import { Stage } from '../scene/stage.js';
import { decisionPanel } from './decision-panel.js';
import { icon } from './icons.js';
import { Inspector } from './inspector.js';
import { keyboardHelp, watchKeys } from './keyboard.js';
import { PromptPanel } from './prompt.js';
import { compact } from './screen.js';
import { segments, tabs } from './widgets.js';

/**
 * @typedef {object} Mode
 * @property {() => {text: string, tone: string}} status
 * @property {() => unknown} toolbar It lies above the scene. On a small screen it becomes a tab.
 * @property {string} toolbarTitle
 * @property {() => unknown} banner
 * @property {() => unknown} strip
 * @property {() => unknown} transport
 * @property {() => Tab[]} tabs
 * @property {boolean} [wide] The tabs take the whole side, the decision among them.
 * @property {(id: string) => void} [pick] Picks a candidate by hand.
 * @property {() => Decision[]} decisions The decisions that can be inspected.
 * @property {Shortcut[]} shortcuts
 * @property {() => Trace[]} [traces] Other paths to draw in the scene.
 * @property {(elapsedS: number) => boolean} [advance] Moves those on by real time, and says whether any moved.
 */

const MAX_FRAME_S = 0.5;
const NO_WEBGL = 'This browser has no WebGL 2, so the scene cannot be drawn. The controls and panels still work.';
const LOST_WEBGL =
  'The browser took back its graphics. The run and the panels go on, and the scene returns when it can.';

export class Workspace {
  #root;
  #prompt = new PromptPanel(this);
  #canvas = document.createElement('canvas');
  /** @type {Stage | null} */
  #stage = null;
  #sceneProblem = '';
  /** @type {CameraMode} */
  #camera;
  #isRenderQueued = false;
  #needsDrawing = true;
  #drewLastFrame = false;
  #drawnAtMs = performance.now();

  /**
   * @param {object} parts
   * @param {HTMLElement} parts.root
   * @param {AbortSignal} parts.signal
   * @param {Run} parts.run
   * @param {Playback | null} parts.other
   * @param {unknown} parts.scenery
   * @param {(context: WorldContext<unknown, unknown, unknown>) => WorldView<unknown, unknown>} parts.createView
   * @param {(workspace: Workspace) => Mode} parts.createMode
   * @param {string} parts.tab The title of the tab to open first.
   */
  constructor({ root, signal, run, other, scenery, createView, createMode, tab }) {
    this.tab = tab;
    this.#root = root;
    this.run = run;
    this.signal = signal;
    this.view = createView({ scenery, run, refresh: this.refresh, signal });
    this.mode = createMode(this);
    this.inspector = new Inspector(this);
    this.#camera = other ? 'orbit' : (this.view.framing.camera ?? 'orbit');
    this.#openStage(other);
    this.#render();
    run.addEventListener('change', this.refresh, { signal });
    compact.addEventListener('change', this.refresh, { signal });
    watchKeys(() => this.#shortcuts(), signal);
    requestAnimationFrame(this.#animate);
  }

  refresh = () => {
    this.#needsDrawing = true;
    if (this.#isRenderQueued) return;
    this.#isRenderQueued = true;
    queueMicrotask(() => {
      this.#isRenderQueued = false;
      if (!this.signal.aborted) this.#render();
    });
  };

  /** @param {string} title */
  showTab = (title) => {
    this.tab = title;
    this.refresh();
  };

  /** @param {string} selector */
  openDialog(selector) {
    this.#render();
    /** @type {HTMLDialogElement} */ (this.#root.querySelector(selector)).showModal();
  }

  /** @param {Playback | null} other */
  #openStage(other) {
    const canvas = this.#canvas;
    const signal = this.signal;
    const context = canvas.getContext('webgl2', { antialias: true, alpha: false });
    if (!context) {
      this.#sceneProblem = NO_WEBGL;
      return;
    }
    Object.assign(canvas, { tabIndex: 0, role: 'img', ariaLabel: `${this.run.mapTitle} in 3D` });
    const redraw = () => (this.#needsDrawing = true);
    const stage = new Stage(canvas, context, { run: this.run, view: this.view, other, mode: this.#camera, redraw });
    const report = (/** @type {string} */ problem) => () => {
      this.#sceneProblem = problem;
      this.refresh();
    };
    canvas.addEventListener('webglcontextlost', report(LOST_WEBGL), { signal });
    canvas.addEventListener('webglcontextrestored', report(''), { signal });
    const resizing = new ResizeObserver(redraw);
    resizing.observe(canvas);
    signal.addEventListener('abort', () => {
      resizing.disconnect();
      stage.dispose();
    });
    this.#stage = stage;
  }

  /** Draws only while something changes, so that a paused page costs nothing. @param {number} nowMs */
  #animate = (nowMs) => {
    if (this.signal.aborted) return;
    requestAnimationFrame(this.#animate);
    const elapsedS = Math.min(Math.max(nowMs - this.#drawnAtMs, 0) / 1000, MAX_FRAME_S);
    this.#drawnAtMs = nowMs;
    if (this.#drewLastFrame) this.#stage?.quality.noteFrame(elapsedS);
    else this.#stage?.quality.noteIdle();
    const haveTracesMoved = this.mode.advance?.(elapsedS);
    this.#drewLastFrame = this.run.advance(elapsedS) || haveTracesMoved || this.#needsDrawing;
    if (!this.#drewLastFrame) return;
    this.#needsDrawing = false;
    const moment = this.run.moment();
    if (this.run.readable) this.view.animate?.(moment);
    if (this.#stage?.draw(moment, elapsedS, this.mode.traces?.() ?? [])) this.#needsDrawing = true;
  };

  /** @param {CameraMode} camera */
  #setCamera = (camera) => {
    this.#camera = camera;
    this.#stage?.cameras.setMode(camera);
    this.refresh();
  };

  #nextCamera = () => {
    const cameras = camerasOf(this.view.framing);
    this.#setCamera(cameras[(cameras.indexOf(this.#camera) + 1) % cameras.length]);
  };

  /** A small screen has room for only one button, which goes through the cameras in turn. */
  #cameraControl() {
    if (!compact.matches) return segments('Camera', camerasOf(this.view.framing), this.#camera, this.#setCamera, words);
    const name = words(this.#camera);
    return html`<button aria-label="${name} camera" @click=${this.#nextCamera}>${icon('camera')}${name}</button>`;
  }

  /** @returns {Action[]} */
  #actions() {
    const { run } = this;
    return ((run.readable && this.view.actions?.()) || [])
      .filter(({ command }) => run.live || !command)
      .map((action) => ({ ...action, disabled: action.disabled || (action.command && !run.takesCommands) }));
  }

  /** @returns {Shortcut[]} */
  #shortcuts() {
    return [
      ...this.mode.shortcuts,
      ...this.#actions().flatMap(({ key, label, run, disabled }) =>
        key ? [{ keys: [key], does: label, run: () => disabled || run() }] : [],
      ),
      { keys: ['c'], does: 'Next camera', run: this.#nextCamera },
      { keys: ['i'], does: 'Inspect the latest decision', run: () => this.inspector.open(this.run.decision) },
      { keys: ['?'], does: 'These keys', run: () => this.openDialog('.help') },
    ];
  }

  #render() {
    const { mode, view, run } = this;
    const decision = { title: 'Decision', render: () => decisionPanel(this, compact.matches) };
    const isDecisionATab = compact.matches || mode.wide;
    const [first, ...rest] = mode.tabs();
    const all = [
      ...(mode.wide ? [first, decision] : isDecisionATab ? [decision, first] : [first]),
      ...((run.readable && view.panels) || []),
      ...rest,
      // A small screen has no room for another tab, so there the prompt follows the toolbar.
      compact.matches
        ? { title: mode.toolbarTitle, render: () => html`${this.#toolbar()}${this.#prompt.render()}` }
        : { title: 'Prompt', render: () => this.#prompt.render() },
    ];
    const page = html`${view.stylesheet ? html`<link rel="stylesheet" href=${view.stylesheet} />` : nothing}
      <div class="workspace ${mode.wide ? 'wide' : ''}" data-status=${run.status} data-tick=${run.tick}>
        ${compact.matches ? nothing : this.#toolbar()} ${this.#scene()}
        <section class="transport" aria-label="Controls">
          ${(run.readable && view.handControls?.()) || nothing}${mode.strip()}
          <div class="row">${mode.transport()}${this.#actions().map(actionButton)}</div>
        </section>
        <aside aria-label="Panels">
          ${isDecisionATab ? html`<h2 class="unseen">Panels</h2>` : decision.render()}${tabs('side-panel', all, this.tab, this.showTab)}
        </aside>
      </div>
      ${this.inspector.render()}${keyboardHelp(this.#shortcuts(), view.shortcuts ?? [])}`;
    render(page, this.#root);
  }

  #toolbar() {
    return html`<section class="toolbar" aria-label=${this.mode.toolbarTitle}>
      ${this.mode.toolbar()}
      <button class="quiet keys" aria-label="Keyboard help" title="Keys (?)" @click=${() => this.openDialog('.help')}>
        ${icon('keys')}
      </button>
    </section>`;
  }

  #scene() {
    const { mode, view, run } = this;
    const status = mode.status();
    const gauges = [{ label: 'Time', value: clock(run.seconds) }, ...(run.readable ? view.gauges() : [])];
    return html`<section class="scene" aria-label="Scene" data-camera=${this.#camera}>
      ${this.#stage ? this.#canvas : nothing}
      ${this.#sceneProblem ? html`<p class="scene-problem" role="status">${this.#sceneProblem}</p>` : nothing}
      <header>
        <h1>${run.mapTitle}</h1>
        <span class="badge status ${status.tone}" role="status">${status.text}</span>
        ${this.#stage ? html`<div class="cameras">${this.#cameraControl()}</div>` : nothing}
      </header>
      <div class="banners">${mode.banner()}</div>
      <footer>
        <dl class="gauges">${gauges.map(gauge)}</dl>
        <div class="overlay">${(run.readable && view.overlay?.()) || nothing}</div>
      </footer>
    </section>`;
  }
}

/** @param {import('../worlds/contract.js').Gauge} reading */
const gauge = ({ label, value, unit, tone }) =>
  html`<div class=${tone ?? ''}>
    <dt>${label}</dt>
    <dd>${value}${unit ? html` <small>${unit}</small>` : nothing}</dd>
  </div>`;

/** @param {Action} action */
const actionButton = ({ label, run, key, pressed, disabled }) =>
  html`<button
    class="action"
    title=${key ? `${label} (${key.toUpperCase()})` : nothing}
    aria-pressed=${pressed ?? nothing}
    ?disabled=${disabled}
    @click=${() => run()}
  >
    ${label}
  </button>`;
