/**
 * The buttons that arm a hazard. A small screen has no room to keep them over the scene, so there they fold away.
 *
 * @import { DriveHazard } from 'jevsim-protocol'
 * @import { Action } from '../contract.js'
 * @import { DriveContext } from './index.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { compact } from '../../shell/screen.js';

/** @typedef {{label: string, does: string, path: string}} HazardButton */

/** @type {Record<DriveHazard, HazardButton>} */
export const HAZARDS = {
  hard_braking: {
    label: 'Hard braking',
    does: 'A car ahead brakes hard',
    path: 'M12.5 8a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M8 5.8v2.4M8 10.2v.1M2.3 4.3a6.8 6.8 0 0 0 0 7.4M13.7 4.3a6.8 6.8 0 0 1 0 7.4',
  },
  cut_in: {
    label: 'Cut-in',
    does: 'A car pulls into the lane close ahead',
    path: 'M11.5 14c0-6-6.5-4-6.5-11.5M2.5 5 5 2.5 7.5 5M5 11.5V14',
  },
  red_light_runner: {
    label: 'Red-light runner',
    does: 'A car crosses against its red light',
    path: 'M6.5 1.8h3A1.5 1.5 0 0 1 11 3.3v9.4a1.5 1.5 0 0 1-1.5 1.5h-3A1.5 1.5 0 0 1 5 12.7V3.3a1.5 1.5 0 0 1 1.5-1.5M8 4.7v.1M8 8v.1M8 11.2v.1',
  },
  blocked_lane: {
    label: 'Blocked lane',
    does: 'A car stands in the lane',
    path: 'M2 13.5h12M4 13.5l3.2-11h1.6l3.2 11M5.2 9.8h5.6M6.2 6.3h3.6',
  },
  hidden_pedestrian: {
    label: 'Hidden pedestrian',
    does: 'Someone steps out from behind a parked van',
    path: 'M9.7 2.7a1 1 0 1 1-2 0 1 1 0 0 1 2 0M8.2 5.8 7.5 9.5l2.5 2V14M7.5 9.5 5 14M4.5 8.3l1.3-2 2.4-.5 1.5 2.2 2 .7',
  },
};

export class Hazards {
  #context;
  /** Whether the user wants the menu open, or null until they have said. @type {boolean | null} */
  #wantsOpen = null;

  /** @param {DriveContext} context */
  constructor(context) {
    this.#context = context;
  }

  get #isOpen() {
    return this.#wantsOpen ?? !compact.matches;
  }

  /** @param {boolean | null} wantsOpen */
  #open(wantsOpen) {
    this.#wantsOpen = wantsOpen;
    this.#context.refresh();
  }

  /** @returns {Action} */
  action() {
    return { label: 'Hazards', key: 'h', command: true, pressed: this.#isOpen, run: () => this.#open(!this.#isOpen) };
  }

  render() {
    const { run } = this.#context;
    if (!run.takesCommands || !this.#isOpen) return nothing;
    /** @param {DriveHazard} kind */
    const arm = (kind) => {
      run.send({ type: 'add_hazard', kind });
      if (compact.matches) this.#open(null);
    };
    return html`<div class="hazards" role="group" aria-label="Arm a hazard">
      <span class="eyebrow" aria-hidden="true">Arm a hazard</span>
      ${
        /** @type {[DriveHazard, HazardButton][]} */ (Object.entries(HAZARDS)).map(
          ([kind, { label, does, path }]) =>
            html`<button title=${does} aria-pressed=${run.state.hazards.includes(kind)} @click=${() => arm(kind)}>
              <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${path} /></svg>${label}
            </button>`,
        )
      }
    </div>`;
  }
}
