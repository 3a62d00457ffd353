/**
 * Driving by hand, with the keyboard or with buttons on the screen.
 *
 * @import { DriveContext } from './index.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { isForControl } from '../../shell/keyboard.js';

/** @typedef {'forward' | 'back' | 'left' | 'right' | 'brake'} Input */

/** Keys are named by their place on the keyboard, so that any layout works. @type {Record<string, Input>} */
const KEYS = { KeyW: 'forward', KeyS: 'back', KeyA: 'left', KeyD: 'right', Space: 'brake' };

/** @type {Record<Input, [label: string, path: string]>} */
const BUTTONS = {
  left: ['Steer left', 'M10 3 5 8l5 5'],
  right: ['Steer right', 'm6 3 5 5-5 5'],
  back: ['Brake, then reverse', 'm3 6 5 5 5-5'],
  forward: ['Accelerate', 'm3 10 5-5 5 5'],
  brake: ['Brake', 'M4.5 4.5h7v7h-7z'],
};

export class Wheel {
  #context;
  /** What each key or finger holds down. @type {Map<string | number, Input>} */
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
      ${Object.entries(BUTTONS).map(([input, [label, path]]) => this.#button(/** @type {Input} */ (input), label, path))}
    </div>`;
  }

  /** @param {Input} input @param {string} label @param {string} path */
  #button(input, label, path) {
    /** @param {PointerEvent} event */
    const press = ({ currentTarget, pointerId }) => {
      /** @type {Element} */ (currentTarget).setPointerCapture(pointerId);
      this.#press(pointerId, input);
    };
    return html`<button
      class=${input}
      aria-label=${label}
      aria-pressed=${this.#holds(input) === 1}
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
    const input = KEYS[event.code];
    if (!input || !run.takesCommands) return;
    // Space starts a run that stands still. It presses the button in focus too, unless someone is driving.
    if (input === 'brake' && run.status !== 'running') return;
    const isOnButton = event.target instanceof HTMLButtonElement && !event.target.closest('dialog');
    if (isForControl(event) && !(input === 'brake' && isOnButton && !run.state.autopilot)) return;
    event.preventDefault();
    if (!event.repeat) this.#press(event.code, input);
  }

  /** @param {string | number} source @param {Input} input */
  #press(source, input) {
    const { run } = this.#context;
    this.#held.set(source, input);
    this.#send();
    if (run.status === 'idle') run.send({ type: 'start' });
  }

  /** Lets go of a key or a finger, and says whether it was held. @param {string | number} source */
  #release(source) {
    const wasHeld = this.#held.delete(source);
    if (wasHeld) this.#send();
    return wasHeld;
  }

  /** @param {Input} input */
  #holds(input) {
    return Number([...this.#held.values()].includes(input));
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
