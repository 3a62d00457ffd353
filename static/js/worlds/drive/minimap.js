/**
 * The map in the corner. It frames the trip, can be dragged, zoomed and enlarged, and a click picks a destination.
 *
 * @import { DriveFrame } from 'jevsim-protocol'
 * @import { Moment } from '../contract.js'
 * @import { DriveContext } from './index.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { paintTrip, streetPainter } from './map-drawing.js';
import { boxAround } from './polyline.js';

/** The middle of the map, and the metres across its shorter side. @typedef {{x: number, y: number, spanM: number}} Window */

const NARROWEST_M = 80;
const NARROWEST_TRIP_M = 420;
const ZOOM_STEP = 1.6;
const CLICK_SLOP_PX = 6;
const KEY_STEP_SHARE = 0.05;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ICONS = {
  enlarge: 'M9.5 2.5h4v4M13.5 2.5 9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4',
  shrink: 'M13.5 6.5h-4v-4M9.5 6.5l4-4M2.5 9.5h4v4M6.5 9.5l-4 4',
  zoomIn: 'M3.5 8h9M8 3.5v9',
  zoomOut: 'M3.5 8h9',
  trip: 'M2.5 7.5 13.5 2.5l-5 11-1.3-4.7z',
};

/** @param {readonly (readonly number[])[]} points @param {number} margin @returns {Window} */
function windowAround(points, margin) {
  const [[west, south], [east, north]] = boxAround(points);
  return { x: (west + east) / 2, y: (south + north) / 2, spanM: Math.max(east - west, north - south) * margin };
}

export class Minimap {
  #context;
  #setDestination;
  #paintStreets;
  #canvas = document.createElement('canvas');
  #streets = document.createElement('canvas');
  /** The window and the size that `#streets` was painted for. */
  #streetsFor = '';
  /** The window that the user has moved the map to, or null until they do. @type {Window | null} */
  #chosen = null;
  /** @type {Window} */
  #shown;
  #isLarge = false;
  /** @type {{pointerId: number, x: number, y: number, from: Window, hasMoved: boolean} | null} */
  #drag = null;

  /** @param {DriveContext} context @param {(point: number[]) => void} setDestination */
  constructor(context, setDestination) {
    const { scenery, run, refresh, signal } = (this.#context = context);
    this.#setDestination = setDestination;
    this.#paintStreets = streetPainter(scenery);
    this.#shown = windowAround(scenery.bounds, 1.05);
    const canvas = this.#canvas;
    const picking = run.live ? ' Click, or press Enter, to set the destination.' : '';
    Object.assign(canvas, {
      tabIndex: 0,
      role: 'application',
      ariaLabel: `Minimap. The arrow keys move it.${picking}`,
    });
    canvas.addEventListener('pointerdown', (event) => this.#grab(event));
    canvas.addEventListener('pointermove', (event) => this.#pull(event));
    canvas.addEventListener('pointerup', (event) => this.#letGo(event));
    canvas.addEventListener('lostpointercapture', () => (this.#drag = null));
    canvas.addEventListener('keydown', (event) => this.#keyDown(event));
    canvas.addEventListener('wheel', (event) => this.#zoom(ZOOM_STEP ** (event.deltaY / 250)), { passive: true });
    const resizing = new ResizeObserver(refresh);
    resizing.observe(canvas);
    signal.addEventListener('abort', () => resizing.disconnect());
  }

  render() {
    const { run, scenery } = this.#context;
    /** @param {string} label @param {keyof typeof ICONS} icon @param {() => void} act */
    const tool = (label, icon, act) =>
      html`<button class=${icon} aria-label=${label} title=${label} @click=${act}>
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${ICONS[icon]} /></svg>
      </button>`;
    const resize = () => this.#setLarge(!this.#isLarge);
    // The link stands for the address that ends the credit, which a phone has no room for.
    const licence = html`<a href="https://www.openstreetmap.org/copyright" target="_blank" rel="noreferrer"
      >${scenery.credit.replace(/: \S+\/copyright$/, '')}</a
    >`;
    return html`<div class="minimap ${this.#isLarge ? 'large' : ''} ${run.live ? 'live' : ''}">
        ${this.#canvas}
        <div class="tools">
          ${this.#isLarge ? tool('Shrink the map', 'shrink', resize) : tool('Enlarge the map', 'enlarge', resize)}
          ${tool('Zoom in', 'zoomIn', () => this.#zoom(1 / ZOOM_STEP))}
          ${tool('Zoom out', 'zoomOut', () => this.#zoom(ZOOM_STEP))}
          ${this.#chosen ? tool('Show the trip', 'trip', () => this.#choose(null)) : nothing}
        </div>
        ${run.live && (run.status === 'idle' || this.#isLarge) ? html`<p class="hint">Pick a destination</p>` : nothing}
      </div>
      ${scenery.credit ? html`<p class="credit">${scenery.credit.includes('OpenStreetMap') ? licence : scenery.credit}</p>` : nothing}`;
  }

  /** @param {Moment<DriveFrame>} moment */
  draw(moment) {
    const canvas = this.#canvas;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((pixels) =>
      Math.round(pixels * devicePixelRatio),
    );
    if (width === 0 || height === 0) return;
    const { x, y, spanM } = (this.#shown = this.#chosen ?? this.#fitted(moment));
    const scale = devicePixelRatio / this.#pixelM;
    const inMetres = new DOMMatrix([scale, 0, 0, -scale, width / 2 - x * scale, height / 2 + y * scale]);
    const [context, streets] = [canvas, this.#streets].map(
      (each) => /** @type {CanvasRenderingContext2D} */ (each.getContext('2d')),
    );
    const paintedFor = [width, height, x, y, spanM].join();
    if (paintedFor !== this.#streetsFor) {
      this.#streetsFor = paintedFor;
      for (const each of [canvas, this.#streets]) Object.assign(each, { width, height });
      streets.setTransform(inMetres);
      this.#paintStreets(streets, this.#pixelM);
    }
    context.reset();
    context.drawImage(this.#streets, 0, 0);
    context.setTransform(inMetres);
    paintTrip(context, this.#pixelM, this.#context.run.layout, moment);
  }

  get #pixelM() {
    return this.#shown.spanM / Math.min(this.#canvas.clientWidth, this.#canvas.clientHeight);
  }

  /** The window that shows the whole city if the map is large, and otherwise the routes, and the car if it has strayed. @param {Moment<DriveFrame>} moment */
  #fitted({ position }) {
    const { scenery, run } = this.#context;
    if (this.#isLarge) return windowAround(scenery.bounds, 1.05);
    const { route, alternatives, destination } = run.layout;
    const trip = [destination, ...[route, ...alternatives].flatMap(({ path }) => path)];
    const fit = (/** @type {number[][]} */ points) => {
      const around = windowAround(points, 1.3);
      return { ...around, spanM: Math.max(around.spanM, NARROWEST_TRIP_M) };
    };
    const { x, y, spanM } = fit(trip);
    const hasStrayed = Math.max(Math.abs(position[0] - x), Math.abs(position[1] - y)) > spanM * 0.47;
    // A coarse position keeps the streets from being painted again in every frame.
    return hasStrayed ? fit([...trip, position.map((metres) => Math.round(metres / 50) * 50)]) : { x, y, spanM };
  }

  /** @param {Window | null} chosen */
  #choose(chosen) {
    this.#chosen = chosen;
    if (chosen) this.#shown = chosen;
    this.#context.refresh();
  }

  /** @param {boolean} isLarge */
  #setLarge(isLarge) {
    this.#isLarge = isLarge;
    this.#choose(null);
  }

  /** @param {number} factor */
  #zoom(factor) {
    const widestM = Math.max(windowAround(this.#context.scenery.bounds, 1.5).spanM, NARROWEST_TRIP_M);
    this.#choose({ ...this.#shown, spanM: Math.min(Math.max(this.#shown.spanM * factor, NARROWEST_M), widestM) });
  }

  /** @param {number} rightPx @param {number} downPx Both from the middle. */
  #pick(rightPx, downPx) {
    if (!this.#context.run.live) return;
    this.#setDestination([this.#shown.x + rightPx * this.#pixelM, this.#shown.y - downPx * this.#pixelM]);
    this.#setLarge(false);
  }

  /** @param {PointerEvent} event */
  #grab({ pointerId, clientX, clientY, button }) {
    if (this.#drag) this.#drag.hasMoved = true;
    if (button !== 0 || this.#drag) return;
    this.#canvas.setPointerCapture(pointerId);
    this.#drag = { pointerId, x: clientX, y: clientY, from: this.#shown, hasMoved: false };
  }

  /** @param {PointerEvent} event */
  #pull({ pointerId, clientX, clientY }) {
    const drag = this.#drag;
    if (drag?.pointerId !== pointerId) return;
    const [rightPx, downPx] = [clientX - drag.x, clientY - drag.y];
    drag.hasMoved ||= Math.hypot(rightPx, downPx) > CLICK_SLOP_PX;
    if (!drag.hasMoved) return;
    this.#choose({ ...this.#shown, x: drag.from.x - rightPx * this.#pixelM, y: drag.from.y + downPx * this.#pixelM });
  }

  /** @param {PointerEvent} event */
  #letGo({ pointerId, offsetX, offsetY }) {
    if (this.#drag?.pointerId !== pointerId || this.#drag.hasMoved) return;
    this.#pick(offsetX - this.#canvas.clientWidth / 2, offsetY - this.#canvas.clientHeight / 2);
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const { x, y, spanM } = this.#shown;
    const [east, north] = (ARROWS[event.key] ?? []).map((step) => step * spanM * KEY_STEP_SHARE);
    if (event.key in ARROWS) this.#choose({ x: x + east, y: y + north, spanM });
    else if (event.key === 'Enter') this.#pick(0, 0);
    else if (event.key === 'Escape') this.#setLarge(false);
    else return;
    event.preventDefault();
  }
}
