/**
 * Driving by hand, with the keyboard or with buttons on the screen.
 *
 * @import { DriveContext } from './index.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { isSpokenFor } from '../../shell/keyboard.js';

/** @typedef {'forward' | 'back' | 'left' | 'right' | 'brake'} Control */

/** By their place on the keyboard, so that any layout works. @type {Record<string, Control>} */
const KEYS = { KeyW: 'forward', KeyS: 'back', KeyA: 'left', KeyD: 'right', Space: 'brake' };

/** @type {Record<Control, [label: string, path: string]>} */
const BUTTONS = {
  left: ['Steer left', 'M10 3 5 8l5 5'],
  right: ['Steer right', 'm6 3 5 5-5 5'],
  back: ['Brake, then reverse', 'm3 6 5 5 5-5'],
  forward: ['Accelerate', 'm3 10 5-5 5 5'],
  brake: ['Brake', 'M4.5 4.5h7v7h-7z'],
};

export class Wheel {
  #context;
  /** What each key or finger holds down. @type {Map<string | number, Control>} */
  #held = new Map();

  /** @param {DriveContext} context */
  constructor(context) {
    const { signal } = (this.#context = context);
    document.addEventListener('keydown', (event) => this.#keyDown(event), { signal });
    document.addEventListener('keyup', (event) => this.#release(event.code) && event.preventDefault(), { signal });
    // A key that goes up in another window is never reported.
    const releaseAll = () => [...this.#held.keys()].forEach((source) => this.#release(source));
    addEventListener('blur', releaseAll, { signal });
    signal.addEventListener('abort', releaseAll);
  }

  render() {
    const { run } = this.#context;
    if (!run.takesCommands || run.state.autopilot) return nothing;
    return html`<div class="wheel" role="group" aria-label="Drive by hand" @contextmenu=${prevent}>
      ${Object.entries(BUTTONS).map(([control, [label, path]]) => this.#button(/** @type {Control} */ (control), label, path))}
    </div>`;
  }

  /** @param {Control} control @param {string} label @param {string} path */
  #button(control, label, path) {
    /** @param {PointerEvent} event */
    const press = ({ currentTarget, pointerId }) => {
      /** @type {Element} */ (currentTarget).setPointerCapture(pointerId);
      this.#press(pointerId, control);
    };
    return html`<button
      class=${control}
      aria-label=${label}
      aria-pressed=${this.#holds(control) === 1}
      tabindex="-1"
      @pointerdown=${press}
      @lostpointercapture=${(/** @type {PointerEvent} */ { pointerId }) => this.#release(pointerId)}
    >
      <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${path} /></svg>
    </button>`;
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const { run } = this.#context;
    const control = KEYS[event.code];
    if (!control || !run.takesCommands) return;
    // Space starts a run that stands still. It presses the button in focus too, unless someone is driving.
    if (control === 'brake' && run.status !== 'running') return;
    const isOnButton = event.target instanceof HTMLButtonElement && !event.target.closest('dialog');
    if (isSpokenFor(event) && !(control === 'brake' && isOnButton && !run.state.autopilot)) return;
    event.preventDefault();
    if (!event.repeat) this.#press(event.code, control);
  }

  /** @param {string | number} source @param {Control} control */
  #press(source, control) {
    const { run } = this.#context;
    this.#held.set(source, control);
    this.#send();
    if (run.status === 'idle') run.send({ type: 'start' });
  }

  /** Says whether it was held. @param {string | number} source */
  #release(source) {
    const wasHeld = this.#held.delete(source);
    if (wasHeld) this.#send();
    return wasHeld;
  }

  /** @param {Control} control */
  #holds(control) {
    return Number([...this.#held.values()].includes(control));
  }

  /** Gives the wheel to the brain, or takes it. Keys that are still down must not take it back as they rise. */
  toggleAutopilot() {
    const { run } = this.#context;
    this.#held.clear();
    run.send({ type: 'set_autopilot', on: !run.state.autopilot });
  }

  #send() {
    const { run, refresh } = this.#context;
    const [throttle, steer] = [
      this.#holds('forward') - this.#holds('back'),
      this.#holds('left') - this.#holds('right'),
    ];
    if (run.takesCommands) run.send({ type: 'drive', throttle, steer, brake: this.#holds('brake') === 1 });
    refresh();
  }
}

/** @param {Event} event */
const prevent = (event) => event.preventDefault();
